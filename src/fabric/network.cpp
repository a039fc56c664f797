#include "fabric/network.hpp"

#include "base/counters.hpp"

namespace weft::fabric {

Network::Network(Transport &transport, int job_size, Targets &targets)
    : targets_(targets), hosts_(job_size),
      batches_(transport.capabilities.largest_message, sizeof(Stream::Header)),
      transports_{&transport}, by_pe_(job_size) {
  transport.events = this;
}

Stream &Network::open_stream(WorldPe pe) {
  const std::lock_guard guard(lock_);
  std::atomic<Stream *> &slot = by_pe_[number(pe)];
  if (!slot) {
    add_to(Counter::connections);
    slot = &streams_.emplace_back(*this, pe);
  }
  return *slot;
}

void Network::flush_messages() {
  std::unique_lock guard(lock_);
  std::vector<Stream *> streams;
  for (Stream &stream : streams_)
    streams.push_back(&stream);
  guard.unlock();
  std::erase_if(streams, [](Stream *stream) { return stream->is_idle(); });

  std::vector<std::uint32_t> counts;
  counts.reserve(streams.size());
  for (Stream *stream : streams)
    counts.push_back(stream->ask_for_acknowledgement());
  for (std::size_t index = 0; index < streams.size(); ++index)
    wait_until([&] { return streams[index]->has_acknowledged(counts[index]); }, engine_);
}

Transport *Network::open_private() {
  const std::lock_guard guard(opening_);
  Transport *opened = transport_count_ < transports_.size() ? transport().open_private() : nullptr;
  if (!opened)
    return nullptr;
  opened->events = this;
  transports_[transport_count_] = opened;
  ++transport_count_;
  engine_->note_work();
  return opened;
}

// An acknowledgement is owed until the next poll, so that a PE which is about to answer, as in a
// ping-pong, sends one packet and not two.
void Network::note_owed_acknowledgement(Stream &stream) {
  std::unique_lock guard(lock_);
  owing_.push_back(&stream);
  owes_any_ = true;
  guard.unlock();
  engine_->note_work();
}

void Network::send_owed_acknowledgements() {
  while (owes_any_) {
    std::unique_lock guard(lock_);
    if (owing_.empty())
      return;
    Stream &stream = *owing_.front();
    owing_.pop_front();
    owes_any_ = !owing_.empty();
    guard.unlock();
    stream.send_owed_acknowledgement();
  }
}

// Another thread may be asleep, waiting for what has come.
bool Network::take_in(Transport &polled, Clock::time_point now) {
  const bool found_work = polled.poll(now);
  if (found_work)
    engine_->doorbell.ring();
  return found_work;
}

void Network::note_attention(Transport &attended, Clock::time_point now) {
  attended.note_attention(now);
  if (&attended == &transport())
    engine_->note_attention(now);
}

// Timers run after the poll, which may bring the acknowledgements that they would find overdue.
// While more is arriving, they wait a little longer.
bool Network::poll(Transport &polled, Clock::time_point now) {
  note_attention(polled, now);
  polled.note_polling(true);
  const bool is_main = &polled == &transport();
  if (is_main)
    send_owed_acknowledgements();
  const bool found_work = take_in(polled, now);
  if (is_main && engine_->deadlines.is_due(found_work ? now - Deadlines::grain : now))
    engine_->deadlines.run(now, Program::polls);
  polled.note_polling(false);
  return found_work;
}

// The acknowledgements for what arrives now are left owing, since the next batch may carry them.
void Network::catch_up() {
  constexpr int most_polls = 16;
  bool found_work = poll(transport());
  for (int polls = 1; found_work && polls < most_polls; ++polls)
    found_work = take_in(transport(), Clock::now());
}

bool Network::serve(Transport &polled, Program program, Clock::time_point now) {
  if (&polled != &transport())
    return take_in(polled, now);
  send_owed_acknowledgements();
  const bool found_work = take_in(polled, now);
  engine_->deadlines.run(now, program);
  return found_work;
}

bool Network::is_idle() const {
  return !owes_any_ && std::all_of(transports_.begin(), transports_.begin() + transport_count(),
                                   [](const Transport *each) { return each->is_idle(); });
}

} // namespace weft::fabric
