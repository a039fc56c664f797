#include "fabric/channel.hpp"

#include "fabric/network.hpp"
#include "node/atomics.hpp"

#include <utility>

namespace weft::fabric {
namespace {

// Reading completions in bunches costs less than after every operation.
constexpr unsigned operations_per_poll = 16;

// Of one kind, on one channel. It bounds memory, however slow the target.
constexpr long most_in_flight = 128;

struct InWindow {
  WorldPe pe;
  const Window &window;
  std::size_t offset;
};

Directory::Extent find(Directory &directory, Place place, std::size_t skipped) {
  return directory.find(place + static_cast<std::ptrdiff_t>(skipped));
}

Directory::Extent find(Directory &directory, InWindow place, std::size_t skipped) {
  return directory.find(place.pe, place.window, place.offset + skipped);
}

// Cuts a transfer where the provider's size limit, a bounce buffer or a registration ends.
void for_each_fragment(Network &network, auto place, Bytes local, bool is_copied, auto start) {
  const Domain &domain = network.domain;
  const std::size_t largest =
      domain.protocols().limit(is_copied ? Protocol::bounce : Protocol::zero_copy);
  for (std::size_t done = 0; done < local.size();) {
    const auto extent = find(network.directory, place, done);
    LocalBuffer part{local.subspan(done, std::min({local.size() - done, extent.size, largest}))};
    if (!is_copied && domain.needs_registered_buffers())
      part = network.registry.first_part_of(part.bytes);
    start(extent.start, part);
    done += part.bytes.size();
  }
}

} // namespace

Channel::Channel(Lane &lane, std::uint32_t number)
    : lane_(lane), network_(lane.network()), number_(number), outbox_(lane, number),
      policy_(network_.aggregation, network_.domain.traits().uses_sockets,
              outbox_.largest_transfer()) {}

// With no batch to ride in or to stay behind, the provider's own read is the quicker.
bool Channel::batches_get(std::size_t size, Completion completion) const {
  return batches(size) && !(completion == Completion::blocking && outbox_.is_idle());
}

// Unless the card does them, the target's processor applies atomics either way.
bool Channel::batches_atomic(const Atomic &atomic) const {
  const Domain &domain = network_.domain;
  return !domain.card_does_atomics() && (!policy_.is_off() || !domain.is_native(atomic));
}

bool Channel::batches_signalled(std::size_t size) const {
  return batches_in_company(size) && !network_.domain.card_does_atomics();
}

void Channel::put(Place dest, Bytes source, Completion completion) {
  if (batches(source.size())) {
    outbox_.put(dest, source);
    return;
  }
  Pending own;
  write(dest, source, completion == Completion::deferred || copies(source) ? updates_ : own);
  own.wait(lane_);
}

void Channel::get(MutableBytes dest, Place source, Completion completion) {
  if (batches_get(dest.size(), completion)) {
    const Outbox::Ticket ticket = outbox_.get(dest, source);
    if (completion == Completion::blocking)
      outbox_.wait_for(ticket);
    return;
  }
  Pending own;
  read(dest, source, completion == Completion::deferred ? reads_ : own);
  own.wait(lane_);
}

void Channel::put(Place dest, Bytes source, Tracker &tracker) {
  tracker.outbox = &outbox_;
  tracker.progress = &lane_;
  if (batches(source.size())) {
    tracker.ticket = outbox_.put(dest, source);
    return;
  }
  write(dest, source, tracker.pending.emplace(&updates_));
  flush(dest.pe, *tracker.pending);
}

void Channel::get(MutableBytes dest, Place source, Tracker &tracker) {
  tracker.outbox = &outbox_;
  tracker.progress = &lane_;
  if (batches(dest.size()))
    tracker.ticket = outbox_.get(dest, source);
  else
    read(dest, source, tracker.pending.emplace(&reads_));
}

void Channel::put_strided(Place dest, const std::byte *source, const Strides &strides) {
  if (batches_in_company(strides.block))
    return outbox_.put_strided(dest, source, strides);
  for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(strides.count); ++i)
    put(dest + i * strides.dest, {source + i * strides.source, strides.block},
        Completion::blocking);
}

void Channel::get_strided(std::byte *dest, Place source, const Strides &strides) {
  if (batches_in_company(strides.block))
    return outbox_.wait_for(outbox_.get_strided(dest, source, strides));
  Pending own;
  for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(strides.count); ++i)
    read({dest + i * strides.dest, strides.block}, source + i * strides.source, own);
  own.wait(lane_);
}

void Channel::atomic(Place place, const Atomic &atomic, void *fetched, Completion completion) {
  if (!batches_atomic(atomic))
    return network_.domain.is_native(atomic) ? native_atomic(place, atomic, fetched, completion)
                                             : compare_swap_loop(place, atomic, fetched);

  const Outbox::Ticket ticket = outbox_.atomic(place, atomic, fetched);
  if (fetched && completion == Completion::blocking)
    outbox_.wait_for(ticket);
  else if (policy_.is_off()) // The target applies it only because the provider cannot.
    outbox_.hurry();
}

void Channel::put_signal(Place dest, Bytes source, Place signal, const Atomic &update) {
  if (batches_signalled(source.size()))
    return outbox_.put_signal(dest, source, signal.location, update);
  Pending data;
  write(dest, source, data);
  data.wait(lane_);
  atomic(signal, update, nullptr, Completion::deferred);
  outbox_.hurry();
}

void Channel::put_notify(Place dest, Bytes source, std::uint64_t id) {
  if (!source.empty() && batches_in_company(source.size()))
    return outbox_.put_notify(dest, source, id);
  Pending data;
  write(dest, source, data);
  data.wait(lane_);
  outbox_.put_notify(dest, {}, id);
  outbox_.hurry();
}

void Channel::write_window(WorldPe pe, const Window &window, std::size_t offset, Bytes source) {
  Pending own;
  write(InWindow{pe, window, offset}, source, own);
  flush(pe, own);
  own.wait(lane_);
}

void Channel::read_window(MutableBytes dest, WorldPe pe, const Window &window, std::size_t offset) {
  Pending own;
  read(dest, InWindow{pe, window, offset}, own);
  own.wait(lane_);
}

// No provider orders writes against atomics or messages, so a fence waits for its operations.
// It needs no flush, since what follows takes the same connection.
void Channel::fence() {
  drain(updates_);
  outbox_.fence();
}

void Channel::quiet() {
  flush_all();
  outbox_.quiet();
  drain(updates_);
  drain(reads_);
}

// Under FI_MR_ENDPOINT, symmetric memory is registered for the main endpoint alone.
bool Channel::can_use_in_place(Bytes buffer) const {
  const Domain &domain = network_.domain;
  return !domain.needs_registered_buffers() ||
         ((lane_.is_main() || !domain.demands(FI_MR_ENDPOINT)) && network_.registry.holds(buffer));
}

bool Channel::copies(Bytes source) const {
  return source.size() <= network_.domain.protocols().limit(Protocol::bounce) ||
         !can_use_in_place(source);
}

void Channel::write(auto dest, Bytes source, Pending &pending) {
  policy_.note_native(source.size(), !is_quiet());
  outbox_.wait_for_fenced(dest.pe);
  const bool is_copied = copies(source);
  for_each_fragment(network_, dest, source, is_copied, [&](const Remote &to, LocalBuffer part) {
    admit(pending);
    if (is_copied)
      lane_.endpoint().write_copy(to, part.bytes, pending);
    else
      lane_.endpoint().write(to, part, pending);
  });
  if (network_.domain.traits().acknowledges_early && !source.empty()) {
    const std::lock_guard guard(unflushed_lock_);
    unflushed_.insert(dest.pe);
  }
}

void Channel::read(MutableBytes dest, auto source, Pending &pending) {
  policy_.note_native(dest.size(), !is_quiet());
  const bool is_copied = !can_use_in_place(dest);
  for_each_fragment(network_, source, dest, is_copied, [&](const Remote &from, LocalBuffer part) {
    admit(pending);
    if (is_copied)
      lane_.endpoint().read_copy(dest.subspan(part.bytes.data() - dest.data(), part.bytes.size()),
                                 from, pending);
    else
      lane_.endpoint().read(part, from, pending);
  });
}

// It follows the writes at once, so a put and a quiet still take one round trip.
void Channel::flush(WorldPe pe, Pending &pending) {
  if (network_.domain.traits().acknowledges_early)
    lane_.endpoint().flush(network_.directory.flush_word_of(pe), pending);
}

// With `flushing_`, a second thread that quiets finds the first one's flushes counted.
void Channel::flush_all() {
  if (!network_.domain.traits().acknowledges_early)
    return;
  const std::lock_guard one_at_a_time(flushing_);
  std::unique_lock guard(unflushed_lock_);
  const auto pes = std::exchange(unflushed_, {});
  guard.unlock();
  ++draining_;
  for (const WorldPe pe : pes) {
    wait_until([&] { return updates_.count() < most_in_flight; }, &lane_);
    flush(pe, updates_);
  }
  --draining_;
}

void Channel::native_atomic(Place place, const Atomic &atomic, void *fetched,
                            Completion completion) {
  outbox_.wait_for_fenced(place.pe);
  Pending own;
  Pending &pending = fetched && completion == Completion::blocking ? own : updates_;
  admit(pending);
  lane_.endpoint().atomic(network_.directory.find(place).start, atomic, fetched, pending);
  own.wait(lane_);
}

// For an operation that the card lacks, where the CPU must not step in.
void Channel::compare_swap_loop(Place place, const Atomic &atomic, void *fetched) {
  const auto run = [&]<class Word>(Word found) {
    Word guess;
    do {
      Word wanted = guess = found;
      if (is_extended(atomic.op))
        node::apply_extended(atomic, &wanted, nullptr);
      else
        node::apply<Word>(atomic.op, &wanted, atomic.operand, atomic.expected);
      native_atomic(place, {AtomicOp::compare_swap, atomic.width, wanted, guess}, &found,
                    Completion::blocking);
    } while (found != guess && atomic.op != AtomicOp::fetch);
    if (fetched)
      std::memcpy(fetched, &found, sizeof found);
  };
  if (atomic.width == 4)
    run(std::uint32_t{0});
  else
    run(std::uint64_t{0});
}

// Operations hold back while another thread drains the context, or that thread could starve.
void Channel::admit(const Pending &pending) {
  if (admitted_.fetch_add(1, std::memory_order_relaxed) % operations_per_poll == 0 &&
      !pending.is_done())
    lane_.poll();
  else
    lane_.note_attention();
  wait_until([&] { return draining_ == 0 && pending.whole().count() < most_in_flight; }, &lane_);
}

void Channel::drain(const Pending &pending) {
  if (pending.is_done())
    return;
  ++draining_;
  pending.wait(lane_);
  --draining_;
}

} // namespace weft::fabric
