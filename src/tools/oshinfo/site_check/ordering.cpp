// Signals and fences. The target reads the data as soon as it sees the flag, with no barrier
// between.
#include "tools/oshinfo/site_check/checks.hpp"
#include "tools/oshinfo/site_check/world.hpp"

#include <algorithm>

namespace weft::site {
namespace {

constexpr std::size_t flagged_sizes[] = {8, 257, 8_KiB, 8_KiB + 8, 16_KiB, 16_KiB + 8, any_size};
constexpr std::uint64_t raised = 1; // One byte changes, so even a put sets it all at once.

// Sends the data, and then sets the flag from 0 to `raised`.
using Send =
    std::function<void(void *dest, const void *source, std::size_t size, std::uint64_t *flag)>;

void send_and_flag(Checklist &list, const Hosts &hosts, const Buffers &buffers, const Memory &dest,
                   const Send &send) {
  static std::uint64_t flag;
  const MutableBytes source = buffers.local().front().bytes;
  for (const std::size_t wanted : flagged_sizes) {
    const std::size_t size = std::min(wanted, buffers.largest_transfer(dest.bytes, source));
    const MutableBytes guarded = dest.bytes.first(size + guard);
    const Pattern sent = pattern_of(hosts.origin(), size);
    pattern_of(shmem_my_pe(), size).write(source.first(size));
    sent.poison(guarded);
    flag = 0;
    shmem_barrier_all();

    send(dest.bytes.data(), source.data(), size, &flag);
    list.expect("the flag", raised, shmem_signal_wait_until(&flag, SHMEM_CMP_NE, 0));
    if (const auto error = sent.find_error(guarded, 0, size))
      list.fail(fmt::format("{} bytes from PE {}: {}", size, hosts.origin(), *error));
    shmem_barrier_all();
  }
}

// Some providers let a write overtake an earlier atomic.
void put_after_atomic(Checklist &list, const Memory &memory, int pe) {
  const std::span words(memory.as<std::uint64_t>(), 32);
  std::ranges::fill(words, 0);
  shmem_barrier_all();
  for (std::uint64_t &word : words) {
    shmem_atomic_set(&word, 1, pe);
    shmem_fence();
    shmem_uint64_p(&word, 2, pe);
  }
  shmem_barrier_all();
  for (const std::uint64_t word : words)
    list.expect<std::uint64_t>("the word", 2, word);
}

} // namespace

void check_ordering(Checklist &list, const Hosts &hosts, const Buffers &buffers) {
  const int pe = hosts.target();
  const auto step = [&](const char *name, const Memory &dest, Send send) -> Checklist::Step {
    return {name, [&, send = std::move(send)] { send_and_flag(list, hosts, buffers, dest, send); }};
  };
  const auto signalled = [pe](auto put, int op) -> Send {
    return [=](void *dest, const void *source, std::size_t size, std::uint64_t *flag) {
      put(dest, source, size, flag, raised, op, pe);
    };
  };
  const auto fenced = [pe](auto raise) -> Send {
    return [=](void *dest, const void *source, std::size_t size, std::uint64_t *flag) {
      shmem_putmem_nbi(dest, source, size, pe);
      shmem_fence();
      raise(flag, raised, pe);
    };
  };

  for (const Memory &dest : buffers.remote())
    list.check(fmt::format("put with signal to {}", dest.name),
               {step("set", dest, signalled(shmem_putmem_signal, SHMEM_SIGNAL_SET)),
                step("add", dest, signalled(shmem_putmem_signal, SHMEM_SIGNAL_ADD)),
                step("non-blocking", dest, signalled(shmem_putmem_signal_nbi, SHMEM_SIGNAL_SET))});

  const Memory &dest = buffers.remote().front();
  list.check("fence", {step("put then put", dest, fenced(shmem_uint64_p)),
                       step("put then atomic", dest, fenced(shmem_uint64_atomic_set)),
                       {"atomic then put", [&] { put_after_atomic(list, dest, pe); }}});
}

} // namespace weft::site
