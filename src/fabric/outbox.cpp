#include "fabric/outbox.hpp"

#include "fabric/lane.hpp"

#include <utility>

namespace weft::fabric {
namespace {

using namespace std::chrono_literals;

// A stream of operations polls now and then, to serve others and to read answers. Each answer can
// set off a half-filled batch, so the more PEs it is sending to, the less often it looks.
constexpr unsigned operations_per_glance = 32;
constexpr Clock::duration poll_interval_per_pe = 50us;
constexpr Clock::duration longest_poll_interval = 500us;

constexpr std::size_t longest_record_head = sizeof(Record) + sizeof(Repeat);

thread_local Outbox *latest = nullptr; // Outboxes last as long as the process.

[[gnu::always_inline]] inline void write_put(Stream &stream, memory::Location dest, Bytes source) {
  stream.write(Record::of(Record::put, dest, source.size()));
  node::copy(stream.extend(source.size()), source.data(), source.size());
}

[[gnu::always_inline]] inline void write_atomic(Stream &stream, memory::Location word,
                                                const Atomic &atomic, void *fetched) {
  stream.write(Record::of(fetched ? Record::fetch : Record::update, word, atomic));
  stream.write(atomic.operand);
  if (uses_expected(atomic.op))
    stream.write(atomic.expected);
  if (fetched)
    stream.expect(static_cast<std::byte *>(fetched), atomic.width);
}

} // namespace

Outbox::Outbox(Lane &lane, std::uint32_t channel)
    : lane_(lane), channel_(channel), capacity_(lane.largest_records()),
      largest_transfer_(std::min(Record::largest_size, capacity_ - 2 * longest_record_head)) {}

// `write` adds `size` bytes of records, which read `read` bytes.
[[gnu::always_inline]] inline Outbox::Ticket Outbox::append(WorldPe pe, std::size_t size,
                                                            std::size_t read, auto write) {
  std::unique_lock guard(lock_);
  Stream &stream = last_used_ && last_used_->pe == pe ? *last_used_ : stream_to(pe);
  while (!stream.has_room(size, read))
    [[unlikely]] make_room(guard, stream);

  const std::uint32_t fences = fences_.load(std::memory_order_relaxed);
  const bool begins_batch = !stream.is_filling();
  if (begins_batch && stream.in_flight() == 0) {
    stream.oldest_fence = fences;
    if (unfinished_.empty())
      next_poll_.store(Clock::now() + poll_interval_per_pe, std::memory_order_relaxed);
    unfinished_.push_back(&stream);
    unfinished_count_ = unfinished_.size();
  }
  write(stream);
  const Ticket ticket{&stream, stream.begun()};

  if (std::exchange(stream.latest_fence, fences) != fences && stream.in_flight() < batch_window / 2)
    hurry(stream);
  else if (begins_batch)
    send_if_due(stream);
  if (begins_batch && stream.is_filling()) {
    holds_records_ = true;
    latest = this;
  }

  const bool glances = ++appended_ % operations_per_glance == 0;
  guard.unlock();
  if (glances) [[unlikely]]
    keep_up();
  return ticket;
}

Outbox::Ticket Outbox::put(Place dest, Bytes source) {
  return append(dest.pe, sizeof(Record) + source.size(), 0,
                [&](Stream &stream) { write_put(stream, dest.location, source); });
}

void Outbox::put_signal(Place dest, Bytes source, memory::Location signal, const Atomic &update) {
  fence(); // Some PE waits for a signal, as it does for the flag after a fence.
  append(dest.pe, 2 * sizeof(Record) + source.size() + operand_size(update.op), 0,
         [&](Stream &stream) {
           write_put(stream, dest.location, source);
           write_atomic(stream, signal, update, nullptr);
         });
}

void Outbox::put_notify(Place dest, Bytes source, std::uint64_t id) {
  fence(); // As for a signal.
  append(dest.pe, 2 * sizeof(Record) + source.size() + sizeof id, 0, [&](Stream &stream) {
    if (!source.empty())
      write_put(stream, dest.location, source);
    stream.write(Record::of(Record::notice, {}, 0));
    stream.write(id);
  });
}

void Outbox::put_strided(Place dest, const std::byte *source, Strides strides) {
  const std::size_t block = strides.block;
  for (std::size_t done = 0, count = 0; done < strides.count; done += count) {
    count = std::min(strides.count - done, (capacity_ - longest_record_head) / block);
    const auto skipped = static_cast<std::ptrdiff_t>(done);
    append(dest.pe, longest_record_head + count * block, 0, [&](Stream &stream) {
      stream.write(Record::of(Record::put_strided, dest.location + skipped * strides.dest, block));
      stream.write(Repeat{strides.dest, count});
      node::copy_strided(stream.extend(count * block), source + skipped * strides.source,
                         {block, count, static_cast<std::ptrdiff_t>(block), strides.source});
    });
  }
}

Outbox::Ticket Outbox::get(MutableBytes dest, Place source) {
  return append(source.pe, sizeof(Record), dest.size(), [&](Stream &stream) {
    stream.write(Record::of(Record::get, source.location, dest.size()));
    stream.expect(dest.data(), dest.size());
  });
}

Outbox::Ticket Outbox::get_strided(std::byte *dest, Place source, Strides strides) {
  const std::size_t block = strides.block;
  Ticket last;
  for (std::size_t done = 0, count = 0; done < strides.count; done += count) {
    count = std::min(strides.count - done, capacity_ / block);
    const auto skipped = static_cast<std::ptrdiff_t>(done);
    last = append(source.pe, longest_record_head, count * block, [&](Stream &stream) {
      stream.write(
          Record::of(Record::get_strided, source.location + skipped * strides.source, block));
      stream.write(Repeat{strides.source, count});
      stream.expect(dest + skipped * strides.dest, block, count, strides.dest);
    });
  }
  return last;
}

Outbox::Ticket Outbox::atomic(Place place, const Atomic &atomic, void *fetched) {
  return append(place.pe, sizeof(Record) + operand_size(atomic.op), fetched ? atomic.width : 0,
                [&](Stream &stream) { write_atomic(stream, place.location, atomic, fetched); });
}

Stream &Outbox::stream_to(WorldPe pe) {
  const auto [entry, is_new] = streams_.try_emplace(pe, pe, capacity_);
  if (is_new)
    lane_.introduce(pe, channel_);
  return *(last_used_ = &entry->second);
}

void Outbox::make_room(std::unique_lock<SpinLock> &guard, Stream &stream) {
  const std::uint32_t full = stream.sent();
  hurry(stream);
  guard.unlock();
  wait_until([&] { return stream.sent() != full; }, &lane_);
  guard.lock();
}

void Outbox::keep_up() {
  const auto now = Clock::now();
  lane_.note_attention(now);
  if (now < next_poll_.load(std::memory_order_relaxed))
    return;
  lane_.catch_up();
  const auto pes = static_cast<Clock::rep>(unfinished_count_);
  next_poll_ = Clock::now() + std::min(poll_interval_per_pe * pes, longest_poll_interval);
}

void Outbox::hurry(Stream &stream) {
  stream.is_awaited = stream.is_filling();
  send_if_due(stream);
}

void Outbox::send_if_due(Stream &stream) {
  if (!stream.is_filling() || stream.in_flight() >= (stream.is_awaited ? batch_window : 1) ||
      in_flight_ >= most_in_flight)
    return;
  lane_.send_batch(stream.pe, channel_, stream.sent(), stream.records());
  stream.mark_sent();
  stream.is_awaited = false;
  ++in_flight_;
}

void Outbox::hurry() {
  if (!holds_records_)
    return;
  const std::lock_guard guard(lock_);
  holds_records_ = false;
  for (Stream *stream : unfinished_)
    hurry(*stream);
}

void Outbox::hurry_latest() {
  if (latest)
    latest->hurry();
}

void Outbox::wait_for(Ticket ticket) {
  if (!ticket.stream) // A transfer of no blocks.
    return;
  if (ticket.stream->sent() + 1 == ticket.batches) {
    const std::lock_guard guard(lock_);
    hurry(*ticket.stream);
  }
  wait_until([&] { return ticket.stream->has_finished(ticket.batches); }, &lane_);
}

void Outbox::wait_for_fenced(WorldPe pe) {
  if (is_idle())
    return;
  std::unique_lock guard(lock_);
  const auto found = streams_.find(pe);
  if (found == streams_.end() || found->second.oldest_fence == fences_)
    return;
  const Ticket ticket{&found->second, found->second.begun()};
  guard.unlock();
  wait_for(ticket);
}

// Waits only for what has begun by now, so other threads cannot keep it waiting.
void Outbox::quiet() {
  if (is_idle())
    return;
  std::vector<Ticket> tickets;
  {
    const std::lock_guard guard(lock_);
    tickets.reserve(unfinished_.size());
    for (Stream *stream : unfinished_) {
      tickets.push_back({stream, stream->begun()});
      hurry(*stream);
    }
  }
  for (const Ticket ticket : tickets)
    wait_for(ticket);
}

void Outbox::on_answer(WorldPe from, std::uint32_t applied, Bytes read) {
  const std::lock_guard guard(lock_);
  const auto found = streams_.find(from);
  if (found == streams_.end())
    return;
  Stream &stream = found->second;
  const bool was_at_limit = in_flight_ >= most_in_flight;
  in_flight_ -= stream.in_flight();
  stream.take_answer(applied, read);
  in_flight_ += stream.in_flight();

  if (was_at_limit)
    for (Stream *waiting : unfinished_)
      send_if_due(*waiting);
  send_if_due(stream);
  if (!stream.is_filling() && stream.in_flight() == 0) {
    std::erase(unfinished_, &stream);
    unfinished_count_ = unfinished_.size();
  }
}

} // namespace weft::fabric
