#include "fabric/channel.hpp"

#include "fabric/network.hpp"

namespace weft::fabric {
namespace {

// Reading completions in bunches costs less than after every operation.
constexpr unsigned operations_per_poll = 8;

// Cuts a transfer where the provider's size limit or a registration ends.
void for_each_fragment(Network &network, Place place, std::size_t size, auto start) {
  const std::size_t largest = network.domain.protocols().limit(Protocol::zero_copy);
  for (std::size_t done = 0; done < size;) {
    const auto extent = network.directory.find(place.pe, place.location + done);
    const std::size_t length = std::min({size - done, extent.size, largest});
    start(extent.start, done, length);
    done += length;
  }
}

} // namespace

// Operations hold back while another thread drains the context, or that thread could starve.
void Channel::admit() {
  if (admitted_.fetch_add(1, std::memory_order_relaxed) % operations_per_poll == 0)
    network_.poll();
  else
    network_.progress.note_poll();
  wait_until([&] { return draining_ == 0 && network_.endpoint.has_room(); });
}

void Channel::drain(const Pending &pending) {
  if (pending.is_done())
    return;
  ++draining_;
  pending.wait();
  --draining_;
}

void Channel::quiet() {
  drain(updates_);
  drain(reads_);
}

void Channel::write(Place dest, Bytes source, Pending &pending) {
  const Protocol protocol = network_.domain.protocols().choose(source.size());
  for_each_fragment(network_, dest, source.size(), [&](const Remote &to, auto at, auto length) {
    admit();
    network_.endpoint.write(to, source.subspan(at, length), protocol, pending);
  });
}

void Channel::read(MutableBytes dest, Place source, Pending &pending) {
  for_each_fragment(network_, source, dest.size(), [&](const Remote &from, auto at, auto length) {
    admit();
    network_.endpoint.read(dest.subspan(at, length), from, pending);
  });
}

void Channel::put(Place dest, Bytes source, Completion completion) {
  const bool is_copied = source.size() <= network_.domain.protocols().limit(Protocol::bounce);
  Pending own;
  write(dest, source, is_copied || completion == Completion::deferred ? updates_ : own);
  own.wait();
}

void Channel::get(MutableBytes dest, Place source, Completion completion) {
  Pending own;
  read(dest, source, completion == Completion::deferred ? reads_ : own);
  own.wait();
}

void Channel::put_strided(Place dest, const std::byte *source, const Strides &strides) {
  for (std::size_t i = 0; i < strides.count; ++i, source += strides.source) {
    put(dest, {source, strides.block}, Completion::blocking);
    dest.location = dest.location + strides.dest;
  }
}

void Channel::get_strided(std::byte *dest, Place source, const Strides &strides) {
  Pending own;
  for (std::size_t i = 0; i < strides.count; ++i, dest += strides.dest) {
    read({dest, strides.block}, source, own);
    source.location = source.location + strides.source;
  }
  own.wait();
}

void Channel::atomic(Place place, const Atomic &atomic, void *fetched, Completion completion) {
  Pending own;
  Pending &pending = fetched && completion == Completion::blocking ? own : updates_;
  admit();
  if (network_.domain.is_native(atomic))
    network_.endpoint.atomic(network_.directory.find(place.pe, place.location).start, atomic,
                             fetched, pending);
  else
    network_.software_atomics.start(place.pe, place.location, atomic, fetched, pending);
  own.wait();
}

void Channel::put_signal(Place dest, Bytes source, Place signal, const Atomic &update) {
  Pending data;
  write(dest, source, data);
  data.wait();
  atomic(signal, update, nullptr, Completion::deferred);
}

} // namespace weft::fabric
