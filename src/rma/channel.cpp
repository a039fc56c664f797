#include "rma/channel.hpp"

#include "node/atomics.hpp"

namespace weft::rma {
namespace {

using fabric::operand_size;
using fabric::Record;
using fabric::record_head_size;
using fabric::Route;

constexpr std::size_t strided_head_size = record_head_size + sizeof(fabric::Repeat);

// Up to here, copying a put into a batch and out again costs far less than a message over TCP. In
// return the put shares its message with others, and what follows a fence need not wait for it.
constexpr std::size_t longest_batched_put = 32_KiB;

} // namespace

// The largest transfer leaves room for a signal or a short message behind it.
Channel::Channel(progress::Engine &engine, fabric::Network &network, Transport &transport,
                 const Settings &settings)
    : network_(network), transport_(transport), batch_capacity_(network.batches().capacity),
      policy_(settings, transport.capabilities.has_costly_messages,
              std::min(Record::largest_transfer, batch_capacity_ - 2 * strided_head_size)),
      outbox_(engine, network, transport) {}

bool Channel::batches_long_put(std::size_t size) const {
  const fabric::BatchPool &pool = network_.batches();
  return !policy_.is_off() && size <= std::min(longest_batched_put, pool.large_capacity / 2) &&
         pool.has_large_to_spare();
}

// A program that has fenced lately is likely to follow this put with a fence and a flag. As an RMA
// operation, the put and then the flag would each wait for a target that may still be computing.
bool Channel::batches_before_fence(std::size_t size) const {
  constexpr std::size_t room_for_flag = 1_KiB;
  const fabric::BatchPool &pool = network_.batches();
  return puts_near_fence_.load(std::memory_order_relaxed) > 0 && !policy_.is_off() &&
         size > longest_batched_put && pool.has_large_to_spare() &&
         Batch::Writer::room_for_put(size) + room_for_flag <= pool.large_capacity;
}

// With no batch to ride in or to stay behind, the transport's own get is the quicker, unless a
// datagram can carry the request.
bool Channel::batches_get(std::size_t size, Completion completion) const {
  return batches(size) && (completion == Completion::deferred || outbox_.has_batches() ||
                           fabric::Stream::fits_datagram(transport_, record_head_size));
}

// Unless the NIC does them, the target's CPU applies atomics either way.
bool Channel::batches_atomic(const Atomic &atomic) const {
  return !transport_.capabilities.nic_does_atomics &&
         (!policy_.is_off() || !transport_.has_atomic(atomic));
}

bool Channel::batches_signalled(std::size_t size) const {
  return batches_put_with_message(size) && !transport_.capabilities.nic_does_atomics;
}

bool Channel::is_relayed(WorldPe pe) const { return network_.route_to(pe) == Route::relayed; }

[[gnu::always_inline]] inline Ticket Channel::append_put(Place dest, Bytes source) {
  return outbox_.append(dest.pe, Batch::Writer::room_for_put(source.size()), 0, Outbox::nothing,
                        [&](Batch::Writer &batch, Target target) {
                          batch.write_long_put(target, dest.location, source);
                        });
}

Ticket Channel::append_get(MutableBytes dest, Place source) {
  return outbox_.append(
      source.pe, record_head_size, dest.size(), Outbox::nothing,
      [&](Batch::Writer &batch, Target target) { batch.write_get(target, source.location, dest); });
}

void Channel::put(Place dest, Bytes source, Completion completion) {
  if (batches_put(source.size(), completion)) {
    if (source.size() > longest_batched_put)
      --puts_near_fence_;
    append_put(dest, source);
    return;
  }
  const Ticket ticket = start_put(dest, source, completion);
  if (completion == Completion::blocking && !buffers_put(source))
    outbox_.wait_for(ticket);
}

void Channel::get(MutableBytes dest, Place source, Completion completion) {
  const Ticket ticket = batches_get(dest.size(), completion) ? append_get(dest, source)
                                                             : start_get(dest, source, completion);
  if (completion == Completion::blocking)
    outbox_.wait_for(ticket);
}

Tracker Channel::tracked_put(Place dest, Bytes source) {
  return {&outbox_,
          batches_put(source.size()) ? append_put(dest, source)
                                     : outbox_.flush(start_put(dest, source)),
          outbox_.clearings()};
}

Tracker Channel::tracked_get(MutableBytes dest, Place source) {
  return {&outbox_, batches(dest.size()) ? append_get(dest, source) : start_get(dest, source),
          outbox_.clearings()};
}

std::vector<Tracker> Channel::track_all() {
  std::vector<Tracker> trackers;
  for (const Ticket ticket : outbox_.start_quiet())
    trackers.push_back({&outbox_, ticket, outbox_.clearings()});
  return trackers;
}

void Channel::put_strided(Place dest, const std::byte *source, const Strides &strides) {
  const std::size_t block = strides.block;
  const bool is_batched = batches_in_company(block);
  const std::size_t most = is_batched ? (batch_capacity_ - strided_head_size) / block : 1;
  for (std::size_t done = 0; done < strides.count; done += most) {
    const std::size_t count = std::min(strides.count - done, most);
    const Place to = dest + static_cast<std::ptrdiff_t>(done) * strides.dest;
    const std::byte *from = source + static_cast<std::ptrdiff_t>(done) * strides.source;
    if (!is_batched) {
      put(to, {from, block}, Completion::blocking);
      continue;
    }
    outbox_.append(dest.pe, strided_head_size + count * block, 0, Outbox::nothing,
                   [&](Batch::Writer &batch, Target target) {
                     node::copy_strided(
                         batch.write_strided(target,
                                             Record::of(Record::put_strided, to.location, block),
                                             {strides.dest, count}),
                         from, {block, count, static_cast<std::ptrdiff_t>(block), strides.source});
                   });
  }
}

void Channel::get_strided(std::byte *dest, Place source, const Strides &strides) {
  const std::size_t block = strides.block;
  const bool is_batched = batches_in_company(block);
  const std::size_t most = is_batched ? batch_capacity_ / block : 1;
  Ticket last;
  for (std::size_t done = 0; done < strides.count; done += most) {
    const std::size_t count = std::min(strides.count - done, most);
    std::byte *to = dest + static_cast<std::ptrdiff_t>(done) * strides.dest;
    const Place from = source + static_cast<std::ptrdiff_t>(done) * strides.source;
    const auto write = [&](Batch::Writer &batch, Target target) {
      batch.write_strided(target, Record::of(Record::get_strided, from.location, block),
                          {strides.source, count});
      batch.expect(to, block, count, strides.dest);
    };
    last = last.followed_by(is_batched ? outbox_.append(source.pe, strided_head_size, count * block,
                                                        Outbox::nothing, write)
                                       : start_get({to, block}, from));
  }
  outbox_.wait_for(last);
}

[[gnu::always_inline]] inline Ticket Channel::start_atomic(Place place, const Atomic &atomic,
                                                           void *fetched, unsigned needs) {
  if (batches_atomic(atomic)) // With batching off, it is there only because the transport lacks it.
    return outbox_.append(
        place.pe, record_head_size + operand_size(atomic.op), fetched ? atomic.width : 0,
        policy_.is_off() ? needs | Outbox::haste : needs, [&](Batch::Writer &batch, Target target) {
          batch.write_atomic(target, place.location, atomic, fetched);
        });
  if (!transport_.has_atomic(atomic)) {
    compare_swap_loop(place, atomic, fetched, needs);
    return {};
  }
  Rma rma{.kind = Rma::Kind::atomic, .pe = place.pe, .atomic = atomic, .fetched = fetched};
  transport_.resolve(rma, Window::in_segment(place.location, atomic.width), 0);
  return outbox_.start(rma, needs);
}

void Channel::atomic(Place place, const Atomic &atomic, void *fetched, Completion completion) {
  const Ticket ticket = start_atomic(place, atomic, fetched, Outbox::nothing);
  if (fetched && completion == Completion::blocking)
    outbox_.wait_for(ticket);
}

// For an operation that the NIC lacks, where the CPU must not step in.
void Channel::compare_swap_loop(Place place, const Atomic &atomic, void *fetched, unsigned needs) {
  const auto run = [&]<class Word>(Word found) {
    Rma rma{.kind = Rma::Kind::atomic, .pe = place.pe, .fetched = &found};
    transport_.resolve(rma, Window::in_segment(place.location, atomic.width), 0);
    Word guess;
    do {
      Word wanted = guess = found;
      if (is_extended(atomic.op))
        node::apply_extended(atomic, &wanted, nullptr);
      else
        node::apply<Word>(atomic.op, &wanted, atomic.operand, atomic.expected);
      rma.atomic = {AtomicOp::compare_swap, atomic.width, wanted, guess};
      outbox_.wait_for(outbox_.start(rma, needs));
    } while (found != guess && atomic.op != AtomicOp::fetch);
    if (fetched)
      std::memcpy(fetched, &found, sizeof found);
  };
  if (atomic.width == 4)
    run(std::uint32_t{0});
  else
    run(std::uint64_t{0});
}

void Channel::put_signal(Place dest, Bytes source, Place signal, const Atomic &update,
                         Completion completion) {
  if (batches_signalled(source.size())) {
    outbox_.append(dest.pe,
                   Batch::Writer::room_for_put(source.size()) + record_head_size +
                       operand_size(update.op),
                   0, Outbox::haste, [&](Batch::Writer &batch, Target target) {
                     batch.write_long_put(target, dest.location, source);
                     batch.write_atomic(target, signal.location, update, nullptr);
                   });
    return;
  }
  const Ticket data = start_put(dest, source, completion);
  start_atomic(signal, update, nullptr, Outbox::haste | Outbox::earlier_rma);
  if (completion == Completion::blocking && !buffers_put(source))
    outbox_.wait_for(data);
}

// All messages to a PE take one route, so this waits until that has been chosen.
Outbox::Needs Channel::needs_of_message(WorldPe pe) {
  wait_until([&] { return network_.choose_route_to(pe) != Route::pending; }, network_.engine());
  return is_relayed(pe) ? Outbox::nothing : Outbox::own_pe;
}

void Channel::put_with_message(Place dest, Bytes source, Bytes head, Bytes body) {
  const unsigned needs = Outbox::haste | needs_of_message(dest.pe);
  const bool is_batched = source.empty() || batches_put_with_message(source.size());
  const Bytes batched = is_batched ? source : Bytes();
  const Ticket data = is_batched ? Ticket{} : start_put(dest, source);
  outbox_.append(
      dest.pe,
      Batch::Writer::room_for_put(batched.size()) + record_head_size + head.size() + body.size(), 0,
      needs | (is_batched ? 0U : Outbox::earlier_rma), [&](Batch::Writer &batch, Target target) {
        batch.write_long_put(target, dest.location, batched);
        batch.write_message(target, head, body);
      });
  if (!is_batched && !buffers_put(source))
    outbox_.wait_for(data);
}

void Channel::send_ahead(WorldPe pe, Bytes head, Bytes body) {
  outbox_.append(
      pe, record_head_size + head.size() + body.size(), 0, needs_of_message(pe),
      [&](Batch::Writer &batch, Target target) { batch.write_message(target, head, body); });
  fence();
}

void Channel::write_window(WorldPe pe, const Window &window, std::size_t offset, Bytes source) {
  outbox_.wait_for(outbox_.flush(
      start_transfer(Rma::Kind::put, source, pe, window, offset, Completion::blocking)));
}

void Channel::read_window(MutableBytes dest, WorldPe pe, const Window &window, std::size_t offset) {
  outbox_.wait_for(start_transfer(Rma::Kind::get, dest, pe, window, offset, Completion::blocking));
}

bool Channel::buffers_put(Bytes source) const {
  return source.size() <= transport_.capabilities.largest_buffered ||
         !transport_.can_use_in_place(source);
}

Ticket Channel::start_put(Place dest, Bytes source, Completion completion) {
  return start_transfer(Rma::Kind::put, source, dest.pe,
                        Window::in_segment(dest.location, source.size()), 0, completion);
}

Ticket Channel::start_get(MutableBytes dest, Place source, Completion completion) {
  return start_transfer(Rma::Kind::get, dest, source.pe,
                        Window::in_segment(source.location, dest.size()), 0, completion);
}

// Moves part of a transfer as a record, which the partner can apply.
Ticket Channel::relay(Rma::Kind kind, Bytes local, Place remote) {
  if (kind == Rma::Kind::put)
    return append_put(remote, local);
  return append_get({const_cast<std::byte *>(local.data()), local.size()}, remote);
}

// A non-blocking transfer stays whole if so many pieces would make it block.
std::size_t Channel::piece_size(std::size_t size, Completion completion) const {
  const std::size_t best = transport_.capabilities.best_piece;
  if (best == 0 || size <= 2 * best)
    return size;
  return completion == Completion::blocking || outbox_.has_room_for_rma(size / best) ? best : size;
}

// Records carry it for as long as the route is not known to be direct. A partner maps only its
// neighbours' segments, so any other window needs a connection, whatever the budget.
Ticket Channel::start_transfer(Rma::Kind kind, Bytes local, WorldPe pe, const Window &window,
                               std::size_t offset, Completion completion) {
  const std::size_t half_batch =
      std::min(Record::largest_transfer, batch_capacity_ / 2 - record_head_size);
  Ticket all;
  std::size_t done = 0;
  while (done < local.size() && window.is_in_segment &&
         network_.choose_route_to(pe) != Route::direct) {
    const Bytes part = local.subspan(done, std::min(local.size() - done, half_batch));
    const Place remote{pe, window.location() + static_cast<std::ptrdiff_t>(offset + done)};
    all = all.followed_by(relay(kind, part, remote));
    done += part.size();
  }

  policy_.note_native(local.size(), !outbox_.is_quiet());
  const bool is_buffered =
      kind == Rma::Kind::put ? buffers_put(local) : !transport_.can_use_in_place(local);
  const std::size_t piece = piece_size(local.size() - done, completion);
  while (done < local.size()) {
    const MutableBytes part(const_cast<std::byte *>(&local[done]),
                            std::min(piece, local.size() - done));
    Rma rma{kind, pe, part, is_buffered};
    transport_.resolve(rma, window, offset + done);
    all = all.followed_by(outbox_.start(rma));
    done += rma.local.size();
  }
  return all;
}

} // namespace weft::rma
