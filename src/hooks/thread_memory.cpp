#include "hooks/thread_memory.hpp"

#include <link.h>
#include <pthread.h>

#include <span>

namespace weft::hooks {

using diagnose::race::Address;

ThreadMemory::ThreadMemory() {
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void *lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    // A stack with no limit seems to reach down to the last mapping, where others will be made.
    const Address top = reinterpret_cast<Address>(lowest) + size;
    stack = {top - std::min<std::size_t>(size, 1 << 30), top};
  }

  const auto add_block = [](dl_phdr_info *object, std::size_t, void *memory) {
    const auto begin = reinterpret_cast<Address>(object->dlpi_tls_data);
    for (const auto &segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
      if (segment.p_type == PT_TLS && begin != 0)
        static_cast<ThreadMemory *>(memory)->variables.push_back({begin, begin + segment.p_memsz});
    return 0;
  };
  dl_iterate_phdr(add_block, this);
}

} // namespace weft::hooks
