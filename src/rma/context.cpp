#include "rma/context.hpp"

#include "memory/executable.hpp"
#include "node/atomics.hpp"
#include "node/copy.hpp"

namespace weft::rma {

void Context::open(const Paths &paths, const Members &members, std::span<const memory::Bases> table,
                   Ownership ownership) {
  channel_ = paths.channels ? &paths.channels->take(ownership) : nullptr; // It may throw.
  paths_ = &paths;
  members_ = members;
  table_ = table.data();
  nic_does_atomics_ = channel_ && channel_->transport().capabilities.nic_does_atomics;
  reach_ = paths.observer ? 0 : table.size();
  atomic_reach_ = nic_does_atomics_ ? 0 : reach_;
  batches_ = channel_ && channel_->batches_any() && !paths.has_neighbour_on_fabric;
  all_mapped_ = !paths.fabric && !paths.observer;
}

void Context::close(const char *why) {
  if (channel_)
    paths_->channels->give_back(*channel_);
  disown(why);
}

void Context::disown(const char *why) { *this = Context(why); }

void Context::ask_for_batches(Routine routine, bool wanted) {
  check_open(routine);
  if (channel_)
    channel_->ask_for_batches(wanted);
}

void Context::check_open(Routine routine) const {
  if (!is_open())
    fail_with(routine, why_closed_);
}

void Context::fail_no_such_pe(Routine routine, int pe) const {
  check_open(routine);
  fail(routine, "pe is {}, but this team has PEs 0 to {}", pe, members_.size() - 1);
}

Context::Target Context::resolve(Routine routine, Argument argument, std::size_t bytes, int pe,
                                 Access access) const {
  check_pe(routine, pe);
  const auto location = paths_->segments.locate(argument.address, bytes);
  const WorldPe target = members_[pe];
  if (!location) [[unlikely]]
    return resolve_outside_segments(routine, argument, bytes, target, access);
  std::byte *mapped = paths_->mapping_of(target, *location);
  if (!mapped && !paths_->reaches(target, *location)) [[unlikely]]
    fail_other_executable(routine, argument.name, target);
  return {mapped, {target, *location}};
}

[[gnu::noinline]] Context::Target Context::resolve_outside_segments(Routine routine,
                                                                    Argument argument,
                                                                    std::size_t bytes, WorldPe pe,
                                                                    Access access) const {
  auto *address = const_cast<void *>(argument.address);
  if (access == Access::read && memory::executable().holds_constant(address, bytes)) {
    if (!paths_->reaches_constant(pe, address))
      fail_other_executable(routine, argument.name, pe);
    if (const auto location = Paths::locate_constant(address))
      return {paths_->mapping_of(pe, *location), {pe, *location}, true};
    return {static_cast<std::byte *>(address), {}, true};
  }
  if (const auto location = paths_->locate_on(pe, address, bytes))
    return {paths_->mapping_of(pe, *location), {pe, *location}};

  const TeamBlocks::Handle block = paths_->team_blocks.find(address);
  if (!block)
    fail_not_symmetric(routine, argument, bytes, paths_->segments);
  if (!block->starts.contains(pe))
    fail(routine, "{} is memory of {}, and PE {} is not in that team", argument.name,
         block->team_name, number(pe));
  fail(routine, "{} bytes at {} run past the end of its team's block, which is {} bytes away",
       bytes, argument.name, block->bytes.size() - block->offset_of(address));
}

// Checks the whole range that the blocks span, and returns where the first one is.
Context::Target Context::resolve_strided(Routine routine, Argument argument, const Strides &strides,
                                         std::ptrdiff_t stride, int pe, Access access) const {
  const std::size_t reach =
      std::min<std::size_t>(saturating_product(std::abs(stride), strides.count - 1), PTRDIFF_MAX);
  const auto below = static_cast<std::ptrdiff_t>(stride < 0 ? reach : 0);
  if (const auto first = paths_ ? paths_->segments.locate(argument.address, 1) : std::nullopt;
      first && first->offset < static_cast<std::size_t>(below))
    fail(routine, "the negative stride takes {} before the start of symmetric memory",
         argument.name);
  argument.address =
      reinterpret_cast<const void *>(reinterpret_cast<std::uintptr_t>(argument.address) - below);
  const std::size_t span = reach + std::min<std::size_t>(strides.block, PTRDIFF_MAX);

  Target target = resolve(routine, argument, span, pe, access);
  target.place.location = target.place.location + below;
  if (target.mapped)
    target.mapped += below;
  return target;
}

void Context::put(Routine routine, void *dest, const void *source, std::size_t bytes, int pe,
                  Completion completion) try {
  if (bytes == 0)
    return check_pe(routine, pe);
  const Target target = resolve(routine, {"dest", dest}, bytes, pe, Access::write);
  check_not_null(routine, "source", source);
  if (target.mapped)
    node::copy(target.mapped, source, bytes);
  else
    channel_->put(target.place, {static_cast<const std::byte *>(source), bytes}, completion);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void Context::get(Routine routine, void *dest, const void *source, std::size_t bytes, int pe,
                  Completion completion) try {
  if (bytes == 0)
    return check_pe(routine, pe);
  const Target target = resolve(routine, {"source", source}, bytes, pe, Access::read);
  check_not_null(routine, "dest", dest);
  if (target.mapped)
    node::copy(dest, target.mapped, bytes);
  else
    channel_->get({static_cast<std::byte *>(dest), bytes}, target.place, completion);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void Context::put_strided(Routine routine, void *dest, const void *source, const Strides &strides,
                          int pe) try {
  if (strides.count == 0 || strides.block == 0)
    return check_pe(routine, pe);
  if (strides.is_contiguous())
    return put(routine, dest, source, strides.total(), pe, Completion::blocking);
  const Target target =
      resolve_strided(routine, {"dest", dest}, strides, strides.dest, pe, Access::write);
  check_not_null(routine, "source", source);
  if (target.mapped)
    node::copy_strided(target.mapped, static_cast<const std::byte *>(source), strides);
  else
    channel_->put_strided(target.place, static_cast<const std::byte *>(source), strides);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void Context::get_strided(Routine routine, void *dest, const void *source, const Strides &strides,
                          int pe) try {
  if (strides.count == 0 || strides.block == 0)
    return check_pe(routine, pe);
  if (strides.is_contiguous())
    return get(routine, dest, source, strides.total(), pe, Completion::blocking);
  const Target target =
      resolve_strided(routine, {"source", source}, strides, strides.source, pe, Access::read);
  check_not_null(routine, "dest", dest);
  if (target.mapped)
    node::copy_strided(static_cast<std::byte *>(dest), target.mapped, strides);
  else
    channel_->get_strided(static_cast<std::byte *>(dest), target.place, strides);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void Context::atomic(Routine routine, Argument word, const Atomic &atomic, void *fetched, int pe,
                     Completion completion) try {
  if (atomic.width == 2) [[unlikely]]
    return half_word_atomic(routine, word, atomic, fetched, pe);
  const Target target = resolve(routine, word, atomic.width, pe,
                                atomic.op == AtomicOp::fetch ? Access::read : Access::write);
  if (is_for_cpu(target))
    node::apply(atomic, target.mapped, fetched);
  else if (nic_does_atomics_ && reinterpret_cast<std::uintptr_t>(word.address) % atomic.width != 0)
    fail(routine, "{} is not aligned to {} bytes, as a NIC's atomics need", word.name,
         atomic.width);
  else
    channel_->atomic(target.place, atomic, fetched, completion);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

// Few NICs have 16-bit atomics, so this swaps the 32-bit word that holds the half. That is atomic
// with a neighbour's 16-bit instruction too, and leaves the other half as it was.
void Context::half_word_atomic(Routine routine, Argument half, const Atomic &update, void *fetched,
                               int pe) {
  const auto address = reinterpret_cast<std::uintptr_t>(half.address);
  if (address % 2 != 0)
    fail(routine, "{} is not aligned to 2 bytes", half.name);
  const Argument word{half.name,
                      static_cast<const volatile std::byte *>(half.address) - address % 4};

  std::uint32_t found = 0;
  std::uint16_t earlier = 0;
  atomic(routine, word, {AtomicOp::fetch, sizeof found}, &found, pe);
  for (bool is_done = false; !is_done;) {
    const std::uint32_t guess = found;
    auto halves = bit_cast<std::array<std::uint16_t, 2>>(guess);
    earlier = node::apply<std::uint16_t>(update.op, &halves[address % 4 / 2], update.operand,
                                         update.expected);
    if (const auto wanted = weft::bit_cast<std::uint32_t>(halves); wanted != guess)
      atomic(routine, word, {AtomicOp::compare_swap, sizeof found, wanted, guess}, &found, pe);
    is_done = found == guess;
  }
  if (fetched)
    std::memcpy(fetched, &earlier, sizeof earlier);
}

void Context::put_signal(Routine routine, void *dest, const void *source, std::size_t bytes,
                         const std::uint64_t *signal, const Atomic &update, int pe,
                         Completion completion) try {
  const Argument word{"sig_addr", signal};
  const Target flag = resolve(routine, word, sizeof *signal, pe, Access::write);
  if (bytes > 0) {
    const Target data = resolve(routine, {"dest", dest}, bytes, pe, Access::write);
    check_not_null(routine, "source", source);
    if (!data.mapped && !flag.mapped)
      return channel_->put_signal(data.place, {static_cast<const std::byte *>(source), bytes},
                                  flag.place, update, completion);
    put(routine, dest, source, bytes, pe, Completion::blocking);
    std::atomic_thread_fence(std::memory_order_seq_cst); // The NIC may be the one to signal.
    if (!data.mapped) // A neighbour whose globals could not be shared is on both paths.
      channel_->quiet();
  }
  atomic(routine, word, update, nullptr, pe);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void Context::fence_elsewhere(Routine routine) {
  check_open(routine);
  if (!channel_)
    return;
  // A store to a neighbour could overtake what has gone to it through the network.
  if ((paths_->has_neighbour_on_fabric || nic_does_atomics_) && !channel_->is_quiet())
    channel_->quiet(paths_->host.neighbours());
  channel_->fence();
}

void Context::complete_locally(Routine routine) {
  check_open(routine);
  if (paths_->observer) // Checking holds puts back, and watches their sources until a quiet.
    quiet(routine);
  else if (channel_)
    channel_->complete_rma(); // Batches hold copies.
}

void Context::quiet_elsewhere(Routine routine, std::span<const int> pes) {
  check_open(routine);
  if (paths_->observer)
    paths_->observer->before_quiet(*this, routine, pes);
  if (!channel_)
    return;
  if (pes.empty())
    return channel_->quiet();
  std::vector<WorldPe> targets;
  for (const int pe : pes)
    targets.push_back(members_[pe]);
  channel_->quiet(targets);
}

} // namespace weft::rma
