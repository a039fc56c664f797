#include "memory/system_sizes.hpp"

#include "base/types.hpp"

#include <algorithm>
#include <fstream>

namespace weft::memory {

std::size_t huge_page_size() {
  static const std::size_t size = [] {
    std::ifstream file("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size");
    std::size_t stated = 0;
    // A container may hide /sys. A huge page stands in for one page of page-table entries.
    return file >> stated ? stated : page_size() / sizeof(std::uint64_t) * page_size();
  }();
  return size;
}

std::size_t cache_line_size() {
  static const std::size_t size =
      std::max<long>(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), shortest_cache_line);
  return size;
}

} // namespace weft::memory
