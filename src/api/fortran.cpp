#include "api/fortran.hpp"

#include "api/common.hpp"
#include "api/memory.hpp"

namespace weft::api {
namespace {

constexpr std::size_t word_size = 4;

// The numbers are the specification's.
enum Status {
  moved = 1,
  done = 0,
  bad_length = -1,
  no_room = -2,
  outside_heap = -3,
  not_allocated = -4,
  inside_block = -5
};

// One call of a heap routine. Its errors end the job or become its status, as the program asked.
struct HeapCall {
  Routine routine;
  int *status;
  bool aborts;

  bool refuse(Status error, std::string_view reason) const {
    if (aborts)
      fail_with(routine, reason);
    *status = error;
    return false;
  }

  bool accepts_length(int words) const {
    return words > 0 || refuse(bad_length, fmt::format("length is {}, but must be above 0", words));
  }

  bool accepts_block(void *block) const {
    const auto complaint = running(routine).heap->complaint_about(block);
    constexpr Status by_kind[] = {outside_heap, not_allocated, inside_block};
    return !complaint || refuse(by_kind[static_cast<int>(complaint->kind)],
                                fmt::format("{} {}", block, complaint->text));
  }

  // Allocates, if `old` is null.
  void resize(void **block, void *old, int words) const {
    if (void *result = heap_realloc(routine, old, words * word_size)) {
      *status = old && result != old ? moved : done;
      *block = result;
    } else {
      refuse(no_room, fmt::format("the symmetric heap has no room for {} words; raise "
                                  "SHMEM_SYMMETRIC_SIZE",
                                  words));
    }
  }
};

} // namespace

void info_get_name(Routine, char *name, std::size_t length) {
  std::fill_n(name, length, ' ');
  std::string_view(SHMEM_VENDOR_STRING).copy(name, length);
}

void shpalloc(Routine routine, void **block, int words, int *status, int aborts) {
  if (const HeapCall call{routine, status, aborts != 0}; call.accepts_length(words))
    call.resize(block, nullptr, words);
}

void shpclmove(Routine routine, void **block, int words, int *status, int aborts) {
  if (const HeapCall call{routine, status, aborts != 0};
      call.accepts_length(words) && call.accepts_block(*block))
    call.resize(block, *block, words);
}

void shpdeallc(Routine routine, void **block, int *status, int aborts) {
  if (HeapCall{routine, status, aborts != 0}.accepts_block(*block)) {
    heap_free(routine, *block);
    *status = done;
  }
}

} // namespace weft::api
