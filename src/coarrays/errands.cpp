#include "coarrays/errands.hpp"

#include <mutex>

namespace weft::coarrays {
namespace {

// These bound the memory of both sides.
constexpr std::size_t full_batch = 15_KiB;
constexpr std::size_t most_batches_filling = 256;
constexpr int most_unanswered = 32;

constexpr Routine serving = "another image's coindexed access";
constexpr am::Kind batch_of_errands("errands for a coarray's owner");
constexpr am::Kind answer_to_errands("what the errands have found");

// A thread that waits for a result.
struct Asker {
  Parcel result;
  std::size_t bulk_size = 0; // Of the result.
  std::atomic<int> unanswered = 1;
};

// This ends both a batch and its answer.
struct Trailer {
  Asker *asker = nullptr;
  std::size_t bulk_size = 0;
  bool has_failed = false; // The answer is then a message, in place of a result.
};

// No two threads of an image wait with the same Asker.
std::uint64_t tag_of_bulk(const Asker *asker, am::Kind kind) {
  return derive_tag(kind.tag, reinterpret_cast<std::uintptr_t>(asker));
}

using Guard = std::unique_lock<std::mutex>;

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

Bulk receive_bulk(Routine routine, WorldPe from, std::uint64_t tag, std::size_t size) {
  Block storage = allocate_block(size);
  images->receive_data(routine, from, tag, {storage.get(), size});
  return {{storage.get(), size}, std::move(storage)};
}

void run_all(Reader errands, Writer result) {
  constexpr std::array runners{assign_component, read_component, test_component,
                               locate_component, read_memory,    run_accessor};
  while (!errands.is_done())
    runners.at(static_cast<std::size_t>(errands.next<Errand>()))(errands, result);
}

Parcel answer_to(Reader errands, Asker *asker) {
  Parcel answer;
  try {
    run_all(errands, Writer(answer.fields, &answer.bulk));
    append(answer.fields, bytes_of(Trailer{asker, answer.bulk.bytes.size()}));
  } catch (const std::exception &error) {
    answer = {am::packet_of({std::as_bytes(std::span(std::string_view(error.what()))),
                             bytes_of(Trailer{asker, 0, true})}),
              {}};
  }
  return answer;
}

// Only an assignment has a bulk, and so the answer has none.
void run_after_bulk(WorldPe from, const Buffer &batch, Trailer trailer) {
  Bulk bulk =
      receive_bulk(serving, from, tag_of_bulk(trailer.asker, batch_of_errands), trailer.bulk_size);
  images->send(from, answer_to_errands, answer_to(Reader(batch, &bulk), trailer.asker).fields);
}

void on_batch(WorldPe from, Bytes body) {
  const Trailer trailer = take_trailer(body);
  if (trailer.bulk_size > 0)
    return images->start_task(
        [=, batch = am::packet_of({body})] { run_after_bulk(from, batch, trailer); });

  Buffer aligned;
  if (reinterpret_cast<std::uintptr_t>(body.data()) % field_alignment != 0)
    body = aligned = am::packet_of({body});
  Parcel answer = answer_to(Reader(body), trailer.asker);
  images->reply(from, answer_to_errands, answer.fields);
  if (!answer.bulk.bytes.empty())
    images->start_task([=, bulk = std::make_shared<Bulk>(std::move(answer.bulk))] {
      images->send_data(serving, from, tag_of_bulk(trailer.asker, answer_to_errands), bulk->bytes);
    });
}

void on_answer(WorldPe from, Bytes body) {
  const auto [asker, bulk_size, has_failed] = take_trailer(body);
  if (has_failed) {
    const std::lock_guard guard(outgoing.failure_lock);
    outgoing.failure =
        fmt::format("on image {} of the initial team, {}", number(from) + 1,
                    std::string_view(reinterpret_cast<const char *>(body.data()), body.size()));
  }
  --outgoing.unanswered;
  if (asker) {
    append(asker->result.fields, body);
    asker->bulk_size = bulk_size;
    asker->unanswered = 0;
  }
}

// These three need the lock. The first returns the errand's bulk.
Bulk add_errand(Routine routine, WorldPe owner, Errand kind, const errands::Write &write) {
  if (!errands::are_pending.load(std::memory_order_relaxed))
    images->complete(routine);
  Buffer &batch = outgoing.filling[owner];
  const std::size_t before = batch.size();
  batch.reserve(full_batch + 1_KiB);
  Bulk bulk;
  Writer writer(batch, &bulk);
  writer.add(bytes_of(kind));
  write(writer);
  if (images->is_observed) [[unlikely]]
    images->count_transfer(batch.size() - before + bulk.bytes.size(), owner, rma::Path::batch);
  return bulk;
}

void send_batch(WorldPe owner, Trailer trailer = {}) {
  Buffer batch = std::move(outgoing.filling.extract(owner).mapped());
  append(batch, bytes_of(trailer));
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

// Sends the owner's batch, and waits for the result of its last errand. A batch with a bulk runs
// late, so it keeps the lock. Otherwise another thread's next batch could pass it.
Parcel finish_batch(Routine routine, WorldPe owner, Bytes bulk, Guard &guard) {
  Asker asker;
  send_batch(owner, {&asker, bulk.size()});
  if (bulk.empty())
    guard.unlock();
  else
    images->send_data(routine, owner, tag_of_bulk(&asker, batch_of_errands), bulk);
  await_answers(routine, asker.unanswered, 0);
  if (asker.bulk_size > 0)
    asker.result.bulk =
        receive_bulk(routine, owner, tag_of_bulk(&asker, answer_to_errands), asker.bulk_size);
  return std::move(asker.result);
}

// With no bulk, the result cannot overlap the statement's left side.
Parcel run_here(Errand kind, const errands::Write &write) {
  Buffer errand;
  Writer writer(errand);
  writer.add(bytes_of(kind));
  write(writer);
  Parcel result;
  run_all(Reader(errand), Writer(result.fields));
  return result;
}

} // namespace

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
  Guard guard(outgoing.lock);
  if (const Bulk bulk = add_errand(routine, owner, kind, write); !bulk.bytes.empty()) {
    finish_batch(routine, owner, bulk.bytes, guard);
    return;
  }
  const std::size_t size = outgoing.filling[owner].size();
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

Parcel ask(Routine routine, WorldPe owner, Errand kind, const Write &write) {
  if (owner == images->me)
    return run_here(kind, write);
  Guard guard(outgoing.lock);
  const Bulk bulk = add_errand(routine, owner, kind, write);
  return finish_batch(routine, owner, bulk.bytes, guard);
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
