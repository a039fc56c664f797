// Collectives over the whole job.
#include "tools/oshinfo/site_check/checks.hpp"
#include "tools/oshinfo/site_check/world.hpp"

namespace weft::site {
namespace {

// A PE that left a barrier early would find the previous round's value.
void barrier(Checklist &list, const Memory &memory, int pe) {
  auto *const word = memory.as<std::uint64_t>();
  for (std::uint64_t round = 1; round <= 16; ++round) {
    shmem_uint64_p(word, round, pe);
    shmem_barrier_all();
    list.expect("the word put before the barrier", round, *word);
    shmem_barrier_all();
  }
}

void large_reduction(Checklist &list, const Buffers &buffers) {
  const std::size_t count = buffers.largest_transfer() / sizeof(std::uint64_t);
  auto *const dest = buffers.remote().front().as<std::uint64_t>();
  auto *const source = buffers.local().front().as<std::uint64_t>();
  const std::uint64_t pes = shmem_n_pes();
  for (std::size_t i = 0; i < count; ++i)
    source[i] = derive_tag(0, i) * (shmem_my_pe() + 1);
  shmem_barrier_all();

  shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
  for (std::size_t i = 0; i < count; ++i)
    if (const std::uint64_t sum = derive_tag(0, i) * (pes * (pes + 1) / 2); dest[i] != sum)
      return list.expect(fmt::format("element {} of {}", i, count), sum, dest[i]);
}

void large_broadcast(Checklist &list, const Buffers &buffers) {
  const std::size_t size = buffers.largest_transfer();
  const MutableBytes dest = buffers.remote().front().bytes.first(size + guard);
  const MutableBytes source = buffers.local().front().bytes.first(size);
  const int root = shmem_n_pes() - 1;
  pattern_of(shmem_my_pe(), 0).write(source);
  pattern_of(root, 0).poison(dest);
  shmem_barrier_all();

  shmem_broadcastmem(SHMEM_TEAM_WORLD, dest.data(), source.data(), size, root);
  if (const auto error = pattern_of(root, 0).find_error(dest, 0, size))
    list.fail(fmt::format("{} bytes from PE {}: {}", size, root, *error));
}

} // namespace

void check_collectives(Checklist &list, const Hosts &hosts, const Buffers &buffers) {
  list.check("collectives",
             {{"barrier", [&] { barrier(list, buffers.remote().front(), hosts.target()); }},
              {"large reduction", [&] { large_reduction(list, buffers); }},
              {"large broadcast", [&] { large_broadcast(list, buffers); }}});
}

} // namespace weft::site
