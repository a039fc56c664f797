#include "fabric/stream.hpp"

#include "base/error.hpp"
#include "fabric/network.hpp"

namespace weft::fabric {
namespace {

bool is_before(std::uint32_t left, std::uint32_t right) {
  return static_cast<std::int32_t>(left - right) < 0;
}

// Asking twice in each window keeps it open, and spares a lone message a packet in return.
Stream::Header::Kind kind_of_batch(std::uint32_t number, bool is_awaited) {
  return is_awaited || (number + 1) % (Stream::window / 2) == 0
             ? Stream::Header::batch_to_acknowledge
             : Stream::Header::batch;
}

} // namespace

void Stream::enqueue_first(Batches &list) {
  const std::lock_guard guard(send_lock_);
  queued_.splice(queued_.end(), list, list.begin());
}

// The transport is called with no lock held. Threads may thus overtake each other, as packets may.
void Stream::transmit() {
  for (std::unique_lock guard(send_lock_); !queued_.empty() && sent_ - acknowledged_ < window;
       guard.lock()) {
    Batch &batch = queued_.front();
    const std::uint32_t number = batch.number = sent_++;
    const Header::Kind kind = kind_of_batch(number, batch.owner || batch.records().empty());
    Batches spent;
    Batches &next = batch.owner ? unfinished_ : spent;
    next.splice(next.end(), queued_, queued_.begin());
    guard.unlock();
    send_packet(kind, number, batch.records());
    if (!spent.empty())
      network_.batches().give_back(std::move(spent));
  }
}

void Stream::send(Topic topic, Bytes head, Bytes body) {
  std::unique_lock guard(send_lock_);
  if (queued_.empty() && sent_ - acknowledged_ < window) [[likely]] {
    const std::uint32_t number = sent_++;
    guard.unlock();
    std::array<std::byte, record_head_size> record{};
    node::copy(&record[sizeof(Target)], bytes_of(Record::of(topic, head.size() + body.size())));
    return send_packet(kind_of_batch(number, false), number, record, head, body);
  }
  if (queued_.empty() || queued_.back().owner || queued_.back().records().empty() ||
      !Batch::Writer(queued_.back()).has_room(record_head_size + head.size() + body.size(), 0))
    network_.batches().append_to(queued_);
  Batch::Writer writer(queued_.back());
  writer.write_message(topic, head, body);
  writer.close();
}

std::uint32_t Stream::ask_for_acknowledgement() {
  std::unique_lock guard(send_lock_);
  network_.batches().append_to(queued_); // An empty batch always draws one.
  const auto count = static_cast<std::uint32_t>(sent_ + queued_.size());
  guard.unlock();
  transmit();
  return count;
}

bool Stream::has_acknowledged(std::uint32_t count) {
  const std::lock_guard guard(send_lock_);
  return !is_before(acknowledged_, count);
}

bool Stream::is_idle() {
  const std::lock_guard guard(send_lock_);
  return queued_.empty() && sent_ == acknowledged_;
}

void Stream::send_packet(Header::Kind kind, std::uint32_t number, Bytes first, Bytes second,
                         Bytes third) {
  owes_acknowledgement_ = false; // Before the count is read, since apply() sets it after.
  const Header header{kind, number, applied_};
  network_.transport().send(peer_, {bytes_of(header), first, second, third});
}

void Stream::send_owed_acknowledgement() {
  if (owes_acknowledgement_)
    send_packet(Header::acknowledgement, 0);
}

void Stream::on_packet(Bytes packet) {
  const auto header = take<Header>(packet);
  if (!header)
    return;
  if (header->kind == Header::batch || header->kind == Header::batch_to_acknowledge)
    receive(*header, packet);
  take_acknowledgement(*header, packet);
}

void Stream::receive(const Header &header, Bytes records) {
  const bool wants_acknowledgement = header.kind == Header::batch_to_acknowledge;
  const std::lock_guard guard(receive_lock_);
  if (const std::uint32_t ahead = header.number - applied_; ahead > 0) {
    if (ahead < window)
      early_.insert({header.number, {{records.begin(), records.end()}, wants_acknowledgement}});
    return;
  }
  for (bool is_applied = apply(records, wants_acknowledgement); is_applied;) {
    const auto next = early_.extract(applied_);
    is_applied = next && apply(next.mapped().records, next.mapped().wants_acknowledgement);
  }
}

bool Stream::apply(Bytes records, bool wants_acknowledgement) {
  const auto read_size = check_records(records, network_.targets());
  if (!read_size || *read_size > network_.batches().capacity) {
    report("libfabric",
           fmt::format("ignored a malformed batch that claims to be from PE {}", number(peer_)));
    return false;
  }

  Batches reply;
  std::byte *read = *read_size > 0
                        ? Batch::Writer(network_.batches().append_to(reply)).extend(*read_size)
                        : nullptr;
  apply_records(records, network_.targets(), read,
                [&](Topic topic, Bytes message) { network_.hand_up(topic, peer_, message); });
  const std::uint32_t number = applied_++;

  if (read) {
    send_packet(Header::reply, number, {read, *read_size});
    network_.batches().give_back(std::move(reply));
  } else if (wants_acknowledgement && !owes_acknowledgement_.exchange(true)) {
    network_.note_owed_acknowledgement(*this);
  }
  return true;
}

void Stream::take_acknowledgement(const Header &header, Bytes reply) {
  std::unique_lock guard(send_lock_);
  if (header.applied - acknowledged_ <= sent_ - acknowledged_) // If not, it has been overtaken.
    acknowledged_ = header.applied;
  if (header.kind == Header::reply)
    if (const auto asker = std::ranges::find(unfinished_, header.number, &Batch::number);
        asker != unfinished_.end())
      asker->take_reply(reply);

  // A reply may come after a later acknowledgement, and batches must finish in order.
  const auto is_finished = [&](const Batch &batch) {
    return is_before(batch.number, acknowledged_) && !batch.awaits_reply();
  };
  Batches finished;
  finished.splice(finished.end(), unfinished_, unfinished_.begin(),
                  std::ranges::find_if_not(unfinished_, is_finished));
  const bool has_queue = !queued_.empty();
  guard.unlock();

  if (has_queue)
    transmit();
  for (const Batch &batch : finished)
    batch.owner->on_batch_finished();
  if (!finished.empty())
    network_.batches().give_back(std::move(finished));
}

} // namespace weft::fabric
