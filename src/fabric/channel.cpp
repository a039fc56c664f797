#include "fabric/channel.hpp"

#include "fabric/network.hpp"
#include "node/atomics.hpp"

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
  return {{place.pe, directory.endpoint_of(place.pe).endpoint,
           place.window.address + place.offset + skipped, place.window.key},
          any_size};
}

// Cuts a transfer where the provider's size limit or a registration ends.
void for_each_fragment(Network &network, auto place, std::size_t size, auto start) {
  const std::size_t largest = network.domain.protocols().limit(Protocol::zero_copy);
  for (std::size_t done = 0; done < size;) {
    const auto extent = find(network.directory, place, done);
    const std::size_t length = std::min({size - done, extent.size, largest});
    start(extent.start, done, length);
    done += length;
  }
}

} // namespace

Channel::Channel(Lane &lane, std::uint32_t number)
    : lane_(lane), network_(lane.network()), number_(number), outbox_(lane, number) {
  ask_for_batches(false);
}

void Channel::ask_for_batches(bool wanted) {
  const bool is_worthwhile = wanted || network_.domain.choice().traits.uses_sockets;
  const bool is_on = network_.aggregation == Aggregation::automatic
                         ? is_worthwhile
                         : network_.aggregation == Aggregation::on;
  batch_limit_ = is_on ? outbox_.largest_transfer() : 0;
}

// With no batch to ride in or to stay behind, the provider's own read is the quicker.
bool Channel::batches_get(std::size_t size, Completion completion) const {
  return batches(size) && !(completion == Completion::blocking && outbox_.is_idle());
}

bool Channel::batches_atomic(const Atomic &atomic) const {
  const Domain &domain = network_.domain;
  return !domain.card_does_atomics() && (batches(atomic.width) || !domain.is_native(atomic));
}

bool Channel::batches_signalled(std::size_t size) const {
  return batches(size) && !network_.domain.card_does_atomics();
}

void Channel::put(Place dest, Bytes source, Completion completion) {
  if (batches(source.size())) {
    outbox_.put(dest, source);
    return;
  }
  const bool is_copied = source.size() <= network_.domain.protocols().limit(Protocol::bounce);
  Pending own;
  write(dest, source, is_copied || completion == Completion::deferred ? updates_ : own);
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
  if (batches(source.size()))
    tracker.ticket = outbox_.put(dest, source);
  else
    write(dest, source, tracker.pending.emplace(&updates_));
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
  if (batches(strides.block))
    return outbox_.put_strided(dest, source, strides);
  for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(strides.count); ++i)
    put(dest + i * strides.dest, {source + i * strides.source, strides.block},
        Completion::blocking);
}

void Channel::get_strided(std::byte *dest, Place source, const Strides &strides) {
  if (batches(strides.block))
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
  else if (!batches(atomic.width)) // The target applies it only because the provider cannot.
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
  if (!source.empty() && batches(source.size()))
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
  own.wait(lane_);
}

void Channel::read_window(MutableBytes dest, WorldPe pe, const Window &window, std::size_t offset) {
  Pending own;
  read(dest, InWindow{pe, window, offset}, own);
  own.wait(lane_);
}

// No provider orders writes against atomics or messages, so a fence waits for its operations.
void Channel::fence() {
  drain(updates_);
  outbox_.fence();
}

void Channel::quiet() {
  outbox_.quiet();
  drain(updates_);
  drain(reads_);
}

void Channel::write(auto dest, Bytes source, Pending &pending) {
  outbox_.wait_for_fenced(dest.pe);
  const Protocol protocol = network_.domain.protocols().choose(source.size());
  for_each_fragment(network_, dest, source.size(), [&](const Remote &to, auto at, auto length) {
    admit(pending);
    lane_.endpoint().write(to, source.subspan(at, length), protocol, pending);
  });
}

void Channel::read(MutableBytes dest, auto source, Pending &pending) {
  for_each_fragment(network_, source, dest.size(), [&](const Remote &from, auto at, auto length) {
    admit(pending);
    lane_.endpoint().read(dest.subspan(at, length), from, pending);
  });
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
