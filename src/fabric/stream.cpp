#include "fabric/stream.hpp"

#include "base/counters.hpp"
#include "base/error.hpp"
#include "fabric/network.hpp"

namespace weft::fabric {

Stream::Stream(Network &network, WorldPe peer)
    : network_(network), peer_(peer), datagrams_(network.datagram_policy) {}

void Stream::enqueue_first(Batches &list) {
  const std::lock_guard guard(send_lock_);
  queued_.splice(queued_.end(), list, list.begin());
}

std::uint32_t Stream::first_unfinished() const {
  return !unfinished_.empty() && is_before(unfinished_.front().number, acknowledged_)
             ? unfinished_.front().number
             : acknowledged_;
}

// Asking for an acknowledgement at half a window and at a full one keeps the window open, and
// spares a lone message a packet in return.
Stream::Label Stream::label_batch(std::initializer_list<Bytes> parts, bool is_awaited) {
  std::size_t size = 0;
  for (const Bytes part : parts)
    size += part.size();
  ensure(sent_ - acknowledged_ < window, "a stream keeps within its window");
  const std::uint32_t number = sent_++;
  const bool is_datagram = fits_datagram(network_.transport(), size) &&
                           number - first_unfinished() < datagram_window &&
                           datagrams_.admit(number, parts);
  add_to(Counter::batches);
  add_to(Counter::batch_bytes, size);
  if (is_datagram)
    add_to(Counter::datagrams);
  const std::uint32_t half_window = (is_datagram ? datagram_window : window) / 2;
  return {is_awaited || (sent_ - acknowledged_) % half_window == 0 ? Header::batch_to_acknowledge
                                                                   : Header::batch,
          number, is_datagram ? Delivery::datagram : Delivery::reliable};
}

// The transport is called with no lock held. Threads may thus overtake each other, as packets may.
void Stream::transmit() {
  for (std::unique_lock guard(send_lock_); !queued_.empty() && sent_ - acknowledged_ < window;
       guard.lock()) {
    Batch &batch = queued_.front();
    const Bytes records = batch.records();
    const Label label = label_batch({records}, batch.owner || records.empty());
    batch.number = label.number;
    batch.is_lent = batch.owner && label.delivery == Delivery::reliable;
    Batches spent;
    Batches &next = batch.owner ? unfinished_ : spent;
    next.splice(next.end(), queued_, queued_.begin());

    if (label.delivery == Delivery::datagram) {
      // Another thread may resend it and see it finished, before this one has sent it.
      const std::vector copy(records.begin(), records.end());
      guard.unlock();
      send_packet(label, copy);
    } else {
      guard.unlock();
      spent.empty() ? send_packet(label, {}, {}, {}, records) : send_packet(label, records);
    }
    if (!spent.empty())
      network_.batches().give_back(std::move(spent));
  }
}

void Stream::send(Target addressee, Bytes head, Bytes body) {
  std::unique_lock guard(send_lock_);
  if (queued_.empty() && sent_ - acknowledged_ < window) [[likely]] {
    std::array<std::byte, record_head_size> record{};
    node::copy(&record[sizeof(Target)],
               bytes_of(Record::message_for(addressee, head.size() + body.size())));
    const Label label = label_batch({record, head, body}, false);
    guard.unlock();
    return send_packet(label, record, head, body);
  }
  const std::size_t size = record_head_size + head.size() + body.size();
  if (queued_.empty() || queued_.back().owner || queued_.back().records().empty() ||
      !Batch::Writer(queued_.back()).has_room(size, 0))
    network_.batches().append_to(queued_, size);
  Batch::Writer writer(queued_.back());
  writer.write_message(addressee, head, body);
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

// Every packet carries an acknowledgement. That of a batch is sure to arrive, in the end, even if
// it goes as a datagram.
void Stream::send_packet(Label label, Bytes first, Bytes second, Bytes third, Bytes lent) {
  Header header{label.kind, label.number, 0};
  const bool is_sure = label.delivery == Delivery::reliable || header.is_batch();
  if (unsigned debt = debt_; is_sure || !(debt & reliably))
    debt_.compare_exchange_strong(debt, 0);
  header.applied = applied_; // After the debt is cleared, since apply() sets that last.

  Transport &transport = network_.transport();
  if (label.delivery == Delivery::reliable)
    return transport.send(peer_, {bytes_of(header), first, second, third}, lent);
  transport.send_datagram(peer_, {bytes_of(header), first, second, third});
  if (header.is_batch())
    set_timer();
}

// The loop is for a debt that grows meanwhile, which send_packet() leaves standing.
void Stream::send_owed_acknowledgement() {
  for (unsigned debt = debt_; debt != 0; debt = debt_ & promptly ? debt_.load() : 0)
    send_packet(
        {Header::acknowledgement, 0, debt & reliably ? Delivery::reliable : Delivery::datagram});
}

void Stream::set_timer() { network_.engine()->deadlines.set(*this); }

void Stream::on_deadline(Clock::time_point now, Program program) {
  std::unique_lock guard(send_lock_);
  const std::vector<SentDatagrams::Copy> overdue = datagrams_.take_overdue(now);
  const bool has_more = datagrams_.may_become_overdue();
  guard.unlock();
  for (const SentDatagrams::Copy &copy : overdue) {
    add_to(Counter::resends);
    send_packet({Header::batch_to_acknowledge, copy.number, Delivery::reliable}, copy.records);
  }

  if (unsigned debt = owed;
      program != Program::polls || !debt_.compare_exchange_strong(debt, owed | has_lingered))
    send_owed_acknowledgement();
  if (has_more || debt_ != 0)
    set_timer();
}

void Stream::on_packet(Bytes packet, Delivery delivery) {
  const auto header = take<Header>(packet);
  if (!header)
    return;
  if (header->is_batch()) {
    const std::lock_guard guard(receive_lock_);
    receive({header->kind, header->number, delivery}, packet);
  }
  take_acknowledgement(*header, packet, delivery);
}

void Stream::receive(Label label, Bytes records) {
  if (is_before(label.number, applied_)) {
    if (label.delivery == Delivery::reliable)
      answer_again(label.number);
    return;
  }
  if (const std::uint32_t ahead = label.number - applied_; ahead > 0) {
    // Of two copies the reliable one stays, since its sender will not ask again.
    if (ahead < window && (label.delivery == Delivery::reliable || !early_.contains(label.number)))
      early_[label.number] = {label, {records.begin(), records.end()}};
    return;
  }
  for (bool is_applied = apply(label, records); is_applied;) {
    const auto next = early_.extract(applied_);
    is_applied = next && apply(next.mapped().label, next.mapped().records);
  }
}

bool Stream::apply(Label label, Bytes records) {
  ensure(label.number == applied_, "batches are applied once, and in order");
  BatchPool &pool = network_.batches();
  Batches borrowed;
  const MutableBytes read(Batch::Writer(pool.append_to(borrowed)).extend(0), pool.capacity);
  const auto size = apply_records(records, network_.targets(), read, [&](Target to, Bytes message) {
    network_.hand_up(peer_, to, message);
  });
  if (!size) {
    report("libfabric",
           fmt::format("ignored a malformed batch that claims to be from PE {}", number(peer_)));
    return false;
  }
  ++applied_;

  const bool is_datagram = label.delivery == Delivery::datagram;
  if (const Bytes reply = read.first(*size); !reply.empty()) {
    const bool is_small = is_datagram && fits_datagram(network_.transport(), reply.size());
    send_packet({Header::reply, label.number, is_small ? Delivery::datagram : Delivery::reliable},
                reply);
    if (is_small)
      replies_.keep(label.number, reply);
  } else if (label.kind == Header::batch_to_acknowledge) {
    owe_acknowledgement(is_datagram ? promptly : promptly | reliably);
  } else if (is_datagram) {
    owe_acknowledgement(0);
  }
  pool.give_back(std::move(borrowed));
  return true;
}

// An acknowledgement that is still owed leaves first, to show that the datagram was not lost.
void Stream::answer_again(std::uint32_t number) {
  send_owed_acknowledgement();
  if (const Bytes reply = replies_.reply_to(number); !reply.empty())
    send_packet({Header::reply, number, Delivery::reliable}, reply);
  else
    owe_acknowledgement(promptly | reliably);
}

void Stream::owe_acknowledgement(unsigned debt) {
  const unsigned before = debt_.fetch_or(owed | debt);
  if (!(debt & promptly))
    set_timer();
  else if (!(before & promptly))
    network_.note_owed_acknowledgement(*this);
}

void Stream::take_acknowledgement(const Header &header, Bytes reply, Delivery delivery) {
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
  datagrams_.retire(first_unfinished(), delivery);
  const bool has_queue = !queued_.empty();
  guard.unlock();

  if (has_queue)
    transmit();
  if (std::ranges::any_of(finished, &Batch::is_lent))
    network_.transport().reclaim_lent();
  for (const Batch &batch : finished)
    batch.owner->on_batch_finished();
  if (!finished.empty())
    network_.batches().give_back(std::move(finished));
}

} // namespace weft::fabric
