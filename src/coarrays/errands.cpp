#include "coarrays/errands.hpp"

#include <mutex>

namespace weft::coarrays {
namespace {

// A field's bytes begin at a multiple of this, and its size lies just before them.
constexpr std::size_t field_alignment = alignof(std::max_align_t);
std::size_t start_of_field_after(std::size_t end) {
  return round_up(end + sizeof(std::size_t), field_alignment);
}

// These bound the memory of both sides.
constexpr std::size_t full_batch = 15_KiB;
constexpr std::size_t most_batches_filling = 256;
constexpr int most_unanswered = 32;

constexpr am::Kind batch_of_errands("errands for a coarray's owner");
constexpr am::Kind answer_to_errands("what the errands have found");

// A thread that waits for a result.
struct Asker {
  Buffer result;
  std::atomic<int> unanswered = 1;
};

// This ends both a batch and its answer.
struct Trailer {
  Asker *asker;
  bool has_failed; // The answer is then a message, in place of a result.
};

struct Outgoing {
  std::mutex lock; // It is held while a batch is sent, which keeps the batches in order.
  std::map<WorldPe, Buffer> filling;
  std::atomic<int> unanswered = 0;

  std::mutex failure_lock;
  std::string failure;
};
Outgoing &outgoing = *new Outgoing; // The handlers outlive static objects.

Trailer take_trailer(Bytes &body) {
  Bytes last = body.last(sizeof(Trailer));
  body = body.first(body.size() - last.size());
  return take<Trailer>(last).value();
}

void append(Buffer &buffer, Bytes bytes) {
  buffer.insert(buffer.end(), bytes.begin(), bytes.end());
}

void run_all(Bytes batch, Buffer &answer) {
  constexpr std::array runners{assign_component, read_component, test_component,
                               locate_component, read_memory,    run_accessor};
  Writer result(answer);
  for (Reader errands(batch); !errands.is_done();)
    runners.at(static_cast<std::size_t>(errands.next<Errand>()))(errands, result);
}

void on_batch(WorldPe from, Bytes body) {
  Trailer trailer = take_trailer(body);
  Buffer aligned, answer;
  try {
    if (reinterpret_cast<std::uintptr_t>(body.data()) % field_alignment != 0)
      body = aligned = {body.begin(), body.end()};
    run_all(body, answer);
  } catch (const std::exception &error) {
    answer.clear();
    append(answer, std::as_bytes(std::span(std::string_view(error.what()))));
    trailer.has_failed = true;
  }
  append(answer, bytes_of(trailer));
  images->reply(from, answer_to_errands, answer);
}

void on_answer(WorldPe from, Bytes body) {
  const auto [asker, has_failed] = take_trailer(body);
  if (has_failed) {
    const std::lock_guard guard(outgoing.failure_lock);
    outgoing.failure =
        fmt::format("on image {} of the initial team, {}", number(from) + 1,
                    std::string_view(reinterpret_cast<const char *>(body.data()), body.size()));
  }
  --outgoing.unanswered;
  if (asker) {
    append(asker->result, body);
    asker->unanswered = 0;
  }
}

// These three need the lock.
Buffer &add_errand(Routine routine, WorldPe owner, Errand kind, const errands::Write &write) {
  if (!errands::are_pending.load(std::memory_order_relaxed))
    images->complete(routine);
  Buffer &batch = outgoing.filling[owner];
  const std::size_t before = batch.size();
  batch.reserve(full_batch + 1_KiB);
  Writer writer(batch);
  writer.add(bytes_of(kind));
  write(writer);
  if (images->is_observed) [[unlikely]]
    images->count_transfer(batch.size() - before, owner, rma::Path::batch);
  return batch;
}

void send_batch(WorldPe owner, Asker *asker = nullptr) {
  Buffer batch = std::move(outgoing.filling.extract(owner).mapped());
  append(batch, bytes_of(Trailer{asker, false}));
  ++outgoing.unanswered;
  images->send(owner, batch_of_errands, batch);
}

void send_all_batches() {
  while (!outgoing.filling.empty())
    send_batch(outgoing.filling.begin()->first);
}

void await_answers(Routine routine, const std::atomic<int> &unanswered, int at_most) {
  images->await_replies(routine, unanswered, at_most);
  const std::lock_guard guard(outgoing.failure_lock);
  if (!outgoing.failure.empty())
    throw Error("{}", outgoing.failure);
}

Buffer run_here(Errand kind, const errands::Write &write) {
  Buffer errand, result;
  Writer writer(errand);
  writer.add(bytes_of(kind));
  write(writer);
  run_all(errand, result);
  return result;
}

} // namespace

std::byte *Writer::extend(std::size_t size) {
  const std::size_t start = start_of_field_after(buffer_.size());
  buffer_.resize(start + size);
  std::memcpy(&buffer_[start - sizeof size], &size, sizeof size);
  return buffer_.data() + start;
}

Bytes Reader::next() {
  const std::size_t start = start_of_field_after(end_of_last_);
  std::size_t size = 0;
  std::memcpy(&size, &all_[start - sizeof size], sizeof size);
  end_of_last_ = start + size;
  return all_.subspan(start, size);
}

namespace errands {

constinit std::atomic<bool> are_pending = false;

void open() {
  images->add_handler(batch_of_errands, on_batch);
  images->add_handler(answer_to_errands, on_answer);
}

void post(Routine routine, WorldPe owner, Errand kind, const Write &write) {
  if (owner == images->me || images->is_checked) { // A failure is then reported at its own line.
    ask(routine, owner, kind, write);
    return;
  }
  std::unique_lock guard(outgoing.lock);
  const std::size_t size = add_errand(routine, owner, kind, write).size();
  are_pending.store(true, std::memory_order_relaxed);
  if (size >= full_batch)
    send_batch(owner);
  else if (outgoing.filling.size() > most_batches_filling)
    send_all_batches();
  else
    return;
  guard.unlock();
  await_answers(routine, outgoing.unanswered, size > 1_MiB ? 1 : most_unanswered);
}

Buffer ask(Routine routine, WorldPe owner, Errand kind, const Write &write) {
  if (owner == images->me)
    return run_here(kind, write);
  Asker asker;
  std::unique_lock guard(outgoing.lock);
  add_errand(routine, owner, kind, write);
  send_batch(owner, &asker);
  guard.unlock();
  await_answers(routine, asker.unanswered, 0);
  return std::move(asker.result);
}

// The handlers never take this lock, so it may be held across the wait.
void complete_slowly(Routine routine) {
  const std::lock_guard guard(outgoing.lock);
  send_all_batches();
  await_answers(routine, outgoing.unanswered, 0);
  are_pending = false;
}

} // namespace errands
} // namespace weft::coarrays
