// Each atomic on the target's word, against the same operation on a local copy.
#include "tools/oshinfo/site_check/checks.hpp"
#include "tools/oshinfo/site_check/world.hpp"

#include <bit>
#include <chrono>

namespace weft::site {
namespace {

using Steps = std::vector<Checklist::Step>;

template <class T>
Steps steps_of_every_atomic(Checklist &list, const Memory &memory, int pe) {
  // Both have bits in each half, and their sum carries from one half to the other.
  constexpr T old = static_cast<T>(0x7654'3210'f0e1'd2c3),
              x = static_cast<T>(0x1f2e'3d4c'5b6a'7988);
  T *const word = memory.as<T>() + 1;

  // `apply` returns what it fetched, if anything.
  const auto step = [&list, word](const char *name, T result, auto... forms) -> Checklist::Step {
    const auto try_form = [&list, word, result](auto apply) {
      word[-1] = word[0] = word[1] = old;
      shmem_barrier_all();
      if constexpr (std::is_void_v<decltype(apply())>)
        apply();
      else
        list.expect<T>("the fetched value", old, apply());
      shmem_barrier_all();
      list.expect<T>("the word", result, word[0]);
      list.expect<T>("the word before it", old, word[-1]);
      list.expect<T>("the word after it", old, word[1]);
    };
    return {name, [=] { (try_form(forms), ...); }};
  };
  const auto nbi = [](auto start) {
    return [=] {
      T fetched = 0;
      start(&fetched);
      shmem_quiet();
      return fetched;
    };
  };

  // clang-format off
  return {
      step("fetch", old,
           [=] { return shmem_atomic_fetch(word, pe); },
           nbi([=](T *to) { shmem_atomic_fetch_nbi(to, word, pe); })),
      step("swap", x,
           [=] { shmem_atomic_set(word, x, pe); },
           [=] { return shmem_atomic_swap(word, x, pe); },
           nbi([=](T *to) { shmem_atomic_swap_nbi(to, word, x, pe); })),
      step("cswap", x,
           [=] { return shmem_atomic_compare_swap(word, old, x, pe); },
           nbi([=](T *to) { shmem_atomic_compare_swap_nbi(to, word, old, x, pe); })),
      step("cswap miss", old,
           [=] { return shmem_atomic_compare_swap(word, old ^ std::rotr(T{1}, 1), x, pe); }),
      step("inc", old + 1,
           [=] { shmem_atomic_inc(word, pe); },
           [=] { return shmem_atomic_fetch_inc(word, pe); },
           nbi([=](T *to) { shmem_atomic_fetch_inc_nbi(to, word, pe); })),
      step("add", old + x,
           [=] { shmem_atomic_add(word, x, pe); },
           [=] { return shmem_atomic_fetch_add(word, x, pe); },
           nbi([=](T *to) { shmem_atomic_fetch_add_nbi(to, word, x, pe); })),
      step("and", old & x,
           [=] { shmem_atomic_and(word, x, pe); },
           [=] { return shmem_atomic_fetch_and(word, x, pe); },
           nbi([=](T *to) { shmem_atomic_fetch_and_nbi(to, word, x, pe); })),
      step("or", old | x,
           [=] { shmem_atomic_or(word, x, pe); },
           [=] { return shmem_atomic_fetch_or(word, x, pe); },
           nbi([=](T *to) { shmem_atomic_fetch_or_nbi(to, word, x, pe); })),
      step("xor", old ^ x,
           [=] { shmem_atomic_xor(word, x, pe); },
           [=] { return shmem_atomic_fetch_xor(word, x, pe); },
           nbi([=](T *to) { shmem_atomic_fetch_xor_nbi(to, word, x, pe); })),
      step("extended", x, // Each of these turns `old` into `x`.
           [=] { return shmemx_atomic_fetch_min(word, x, pe); },
           [=] { return shmemx_atomic_swap_if(word, SHMEM_CMP_GT, x, x, pe); },
           [=] { return shmemx_atomic_masked_swap(word, old ^ x, x, pe); })};
  // clang-format on
}

// Registering a large transfer's buffer must not disturb the registration that it lies in.
void add_after_large_transfers(Checklist &list, const Memory &remote, const Memory &local,
                               std::size_t size, int pe) {
  auto *const word = reinterpret_cast<std::uint64_t *>(remote.bytes.last(guard).data());
  *word = 0;
  shmem_barrier_all();
  shmem_putmem(remote.bytes.data(), local.bytes.data(), size, pe);
  list.expect<std::uint64_t>("fetch-add after a put", 0, shmem_atomic_fetch_add(word, 1, pe));
  shmem_barrier_all();
  shmem_getmem(local.bytes.data(), remote.bytes.data(), size, pe);
  list.expect<std::uint64_t>("fetch-add after a get", 1, shmem_atomic_fetch_add(word, 1, pe));
  shmem_barrier_all();
  list.expect<std::uint64_t>("the word", 2, *word);
}

// Each host's leader has a counter. Its own PEs and those of the previous host draw tickets from
// it together, so atomics from the processor and from the network meet on one word.
template <class T>
void contend(Checklist &list, const Hosts &hosts, const Memory &memory) {
  using Clock = std::chrono::steady_clock;
  const int near = shmem_team_translate_pe(SHMEM_TEAM_SHARED, 0, SHMEM_TEAM_WORLD);
  const int far = reduce(Reduce::max, hosts.is_leader() ? hosts.target() : 0, SHMEM_TEAM_SHARED);
  T *const counter = memory.as<T>();
  *counter = 0;
  shmem_barrier_all();

  std::uint64_t draws = 0, ticket_sum = 0;
  const auto end = Clock::now() + std::chrono::milliseconds(30);
  do {
    for (const int pe : {far, near, near, near, near, near, near, near}) {
      ticket_sum += shmem_atomic_fetch_inc(counter, pe);
      ++draws;
    }
  } while (Clock::now() < end);
  shmem_barrier_all();

  // A counter at n has given out each of 0 to n - 1 once.
  const std::uint64_t n = *counter;
  const std::uint64_t all_draws = reduce(Reduce::sum, draws);
  list.expect("the total of the counters", all_draws, reduce(Reduce::sum, n));
  const std::uint64_t all_tickets = reduce(Reduce::sum, n * (n - 1) / 2);
  list.expect("the sum of the fetched values", all_tickets, reduce(Reduce::sum, ticket_sum));
}

} // namespace

void check_atomics(Checklist &list, const Hosts &hosts, const Buffers &buffers) {
  const int pe = hosts.target();
  Steps after_large;
  for (std::size_t i = 0; i < buffers.remote().size(); ++i) {
    const Memory &remote = buffers.remote()[i], &local = buffers.local()[i];
    after_large.push_back({fmt::format("on {}", remote.name), [&] {
                             const std::size_t size =
                                 buffers.largest_transfer(remote.bytes, local.bytes);
                             add_after_large_transfers(list, remote, local, size, pe);
                           }});
  }
  list.check("atomic after a large transfer", after_large);

  for (const Memory &memory : buffers.remote()) {
    list.check(fmt::format("32-bit atomics on {}", memory.name),
               steps_of_every_atomic<std::uint32_t>(list, memory, pe));
    list.check(fmt::format("64-bit atomics on {}", memory.name),
               steps_of_every_atomic<std::uint64_t>(list, memory, pe));
  }

  const Memory &memory = buffers.remote().front();
  list.check("contended atomic",
             {{"32-bit", [&] { contend<std::uint32_t>(list, hosts, memory); }},
              {"64-bit", [&] { contend<std::uint64_t>(list, hosts, memory); }}});
}

} // namespace weft::site
