#include "tools/oshinfo/site_check/world.hpp"

#include <algorithm>

namespace weft::site {

std::string count_of(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<int> first_pe_where(bool condition) {
  const int first = reduce(Reduce::min, condition ? shmem_my_pe() : shmem_n_pes());
  return first < shmem_n_pes() ? std::optional(first) : std::nullopt;
}

std::string broadcast(std::string_view text, int root) {
  static char source[1024], dest[sizeof source];
  const bool is_root = shmem_my_pe() == root;
  const std::size_t size = reduce(Reduce::max, is_root ? text.size() : 0);
  std::string received;
  while (received.size() < size) {
    const std::size_t piece = std::min(size - received.size(), sizeof source);
    if (is_root)
      text.copy(source, piece, received.size());
    shmem_broadcastmem(SHMEM_TEAM_WORLD, dest, source, piece, root);
    received.append(dest, piece);
  }
  return received;
}

} // namespace weft::site
