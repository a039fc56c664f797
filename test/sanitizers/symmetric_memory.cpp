// Tells ThreadSanitizer to leave alone the memory that PEs share. It sees one process, and accesses
// there are ordered by way of other processes. The random programs check those instead.
#include <gtest/gtest.h>
#include <shmem.h>

#include <fstream>

extern "C" void AnnotateBenignRaceSized(const char *file, int line, std::uintptr_t start,
                                        std::size_t size, const char *description);

namespace {

class SharedMemory : public testing::Environment {
  void SetUp() override {
    static int variable;
    for (int pe = 0; pe < shmem_n_pes(); pe++)
      shmem_ptr(&variable, pe); // Maps a neighbour.

    std::ifstream maps("/proc/self/maps");
    std::uintptr_t start = 0, end = 0;
    for (std::string rest; (maps >> std::hex >> start).ignore() >> end && getline(maps, rest);)
      if (rest.find("memfd:weft") != std::string::npos)
        AnnotateBenignRaceSized(__FILE__, __LINE__, start, end - start, "shared");
  }
};

const testing::Environment *const registered = testing::AddGlobalTestEnvironment(new SharedMemory);

} // namespace
