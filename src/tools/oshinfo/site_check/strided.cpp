// Strided puts and gets, of single words and of blocks. The gaps between them must stay as they
// are.
#include "tools/oshinfo/site_check/checks.hpp"
#include "tools/oshinfo/site_check/world.hpp"

#include <algorithm>

namespace weft::site {
namespace {

// Moves `count` blocks of `block` words. They start 2 blocks apart in the source, and 3 in dest.
template <class Move>
void move_blocks(Checklist &list, const Memory &dest, const Memory &source, int sender,
                 std::size_t block, std::size_t count, Move move) {
  constexpr std::uint32_t untouched = 0xdeadbeef;
  const auto word = [](int pe, std::size_t index) -> std::uint32_t {
    return derive_tag(pe, index);
  };
  const std::span to(dest.as<std::uint32_t>(), 3 * block * count);
  const std::span from(source.as<std::uint32_t>(), 2 * block * count);
  std::ranges::fill(to, untouched);
  for (std::size_t i = 0; i < from.size(); ++i)
    from[i] = word(shmem_my_pe(), i);

  shmem_barrier_all();
  move(to.data(), from.data(), 3 * block, 2 * block);
  shmem_barrier_all();

  for (std::size_t i = 0; i < to.size(); ++i) {
    const std::size_t nth = i / (3 * block), within = i % (3 * block);
    const std::uint32_t expected =
        within < block ? word(sender, nth * 2 * block + within) : untouched;
    if (to[i] != expected)
      return list.expect(fmt::format("word {} from PE {}", i, sender), expected, to[i]);
  }
}

void check_strided_on(Checklist &list, const Hosts &hosts, const Memory &remote,
                      const Memory &local) {
  constexpr std::size_t words = 300, block = 100, blocks = 50; // The blocks outgrow a batch.
  const int pe = hosts.target();
  const auto iput = [&](auto... where) { shmem_uint32_iput(where..., words, pe); };
  const auto iget = [&](auto... where) { shmem_uint32_iget(where..., words, pe); };
  const auto ibput = [&](auto... where) { shmem_uint32_ibput(where..., block, blocks, pe); };
  const auto ibget = [&](auto... where) { shmem_uint32_ibget(where..., block, blocks, pe); };
  list.check(
      fmt::format("strided, on {}", remote.name),
      {{"iput", [&] { move_blocks(list, remote, local, hosts.origin(), 1, words, iput); }},
       {"iget", [&] { move_blocks(list, local, remote, pe, 1, words, iget); }},
       {"ibput", [&] { move_blocks(list, remote, local, hosts.origin(), block, blocks, ibput); }},
       {"ibget", [&] { move_blocks(list, local, remote, pe, block, blocks, ibget); }}});
}

} // namespace

void check_strided(Checklist &list, const Hosts &hosts, const Buffers &buffers) {
  for (const Memory &remote : buffers.remote())
    check_strided_on(list, hosts, remote, buffers.local().back());
}

} // namespace weft::site
