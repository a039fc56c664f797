#include "calls/runner.hpp"

#include "base/thread_sanitizer.hpp"
#include "base/thrown.hpp"

#include <climits>

namespace weft::calls {
namespace {

// Long calls are put together in so much memory, unless the oldest alone needs more.
constexpr std::size_t room_for_long_calls = 16_MiB;

} // namespace

int Runner::add(Routine routine, Handler handler) {
  const std::lock_guard guard(lock_);
  if (handlers_.size() == INT_MAX)
    fail(routine, "a job can register only {} handlers", INT_MAX);
  batch_.resize(fabric::Batch::usual_size);
  handlers_.push_back(std::move(handler));
  return static_cast<int>(added_++);
}

void Runner::remove(Routine routine, int handler) {
  const std::lock_guard guard(lock_);
  if (static_cast<unsigned>(handler) < first_of_this_init_)
    return;
  if (!was_added(handler) || !std::exchange(handlers_[handler].function, nullptr))
    fail_unknown(routine, handler);
}

void Runner::fail_unknown(Routine routine, int handler) const {
  fail(routine, "handler {} is unknown: {}", handler,
       was_added(handler) ? "it has been deregistered"
                          : "shmemx_call_register has not returned it");
}

void Runner::distrust(Bytes stack) {
  const std::lock_guard guard(lock_);
  distrusted_ = stack;
}

void Runner::check_state(Routine routine, WorldPe from, int handler) const {
  if (!distrusted_.empty() && was_added(handler) && handlers_[handler].function &&
      encloses(distrusted_, handlers_[handler].state, 1))
    fail(routine,
         "a call from PE {} cannot run: the argument of handler {} is on the stack, which ends "
         "with main; call shmemx_call_barrier or shmem_finalize before the PE exits",
         number(from), handler);
}

// The loop is short, so that the cache misses of many handlers overlap. A handler may deregister
// itself, but cannot add to the table.
void Runner::run_calls(Routine routine, WorldPe from, int handler, Bytes first, std::size_t count) {
  static const Handler &unknown = *new Handler; // Handlers may run after static destructors.
  check_state(routine, from, handler);
  const Handler &found =
      static_cast<unsigned>(handler) < handlers_.size() ? handlers_[handler] : unknown;
  const std::size_t step = CallRun::padded(first.size());
  std::size_t left = count;
  try {
    for (std::size_t offset = 0; left > 0 && found.function; --left, offset += step)
      found.function(first.data() + offset, first.size(), number(from), found.argument);
  } catch (...) { // The caller has long gone on, and the rest of the batch would be lost.
    fail(routine, "handler {}{}, called by PE {}, threw {}", +handler, found.origin, number(from),
         describe_thrown());
  }
  if (left > 0)
    fail(routine,
         "PE {} has called handler {}{}, which is unknown here; deregister a handler, or destroy "
         "its shmem::remote, only after shmemx_call_barrier",
         number(from), +handler, found.origin);
  finished_ += count;
}

void Runner::run_batch(Routine routine, WorldPe from, Bytes calls) {
  while (const auto run = take<CallRun>(calls)) {
    const std::size_t size = run->count * CallRun::padded(run->size);
    if (run->count == 0 || size > calls.size())
      fail(routine, "a batch of calls from PE {} is cut short", number(from));
    run_calls(routine, from, run->handler, calls.first(run->size), run->count);
    calls = calls.subspan(size);
  }
}

// The body is valid until the next one is taken. `from` may name a PE, and is set to the sender.
std::optional<Message> Runner::receive(am::FixedTag tag, std::optional<WorldPe> &from) {
  const thread_sanitizer::InLibrary in_library;
  p2p::PostedReceive posted(Traffic::call, tag, from, batch_);
  if (!receiver_.try_receive(posted))
    return std::nullopt;
  from = posted.envelope.from;
  return Message(Traffic::call, tag,
                 Bytes(batch_).first(std::min(posted.envelope.size, batch_.size())), posted.form);
}

// They are admitted in order, or shorter calls could keep a long one out for ever.
auto Runner::first_not_admitted() -> BegunCalls::iterator {
  std::size_t taken = 0;
  return std::ranges::find_if(long_calls_, [&](const BegunCall &call) {
    const bool is_oldest = taken == 0;
    return (taken += call.head.size) > room_for_long_calls && !is_oldest;
  });
}

// Takes the fragments that have come, and runs the call if that completes it.
void Runner::continue_long_call(Routine routine, BegunCalls::iterator call) {
  std::optional from = call->from;
  while (const auto fragment = receive(am::long_call_tag, from)) {
    call->payload.reserve(call->head.size);
    call->payload.insert(call->payload.end(), fragment->body.begin(), fragment->body.end());
    if (fragment->form() == Form::fragment)
      continue;
    run_calls(routine, *from, static_cast<int>(call->head.handler), call->payload, 1);
    long_calls_.erase(call);
    return;
  }
}

// The fragments of a long call that has not been admitted are no work yet.
bool Runner::can_take_any() {
  if (!has_long_calls_ || receiver_.probe(am::call_tag, std::nullopt))
    return true;
  const std::unique_lock guard(lock_, std::try_to_lock);
  return guard &&
         std::any_of(long_calls_.begin(), first_not_admitted(), [&](const BegunCall &call) {
           return receiver_.probe(am::long_call_tag, call.from);
         });
}

// A thread sanitizer takes a whole turn for the program's code. So each step that may poll or send,
// and thereby fill another thread's buffer, tells it otherwise.
void Runner::run_arrived(Routine routine, std::size_t arrived) {
  for (std::size_t taken = 0; taken < arrived;) {
    if (taken > 0) { // Or the progress thread would take the sender's lock to send what is held.
      const thread_sanitizer::InLibrary in_library;
      receiver_.messenger().engine().meet_deadlines();
    }
    std::optional<WorldPe> from;
    if (has_long_calls_) {
      // All of a long call comes before its sender's next batch, and must run before that does.
      const auto next = receiver_.probe(am::call_tag, std::nullopt);
      if (!next)
        break;
      from = next->from;
      if (const auto call = std::ranges::find(long_calls_, *from, &BegunCall::from);
          call != long_calls_.end())
        continue_long_call(routine, call);
    }
    auto batch = receive(am::call_tag, from);
    if (!batch)
      break;
    taken += batch->cost();
    if (batch->form() == Form::whole) {
      run_batch(routine, *from, batch->body);
    } else {
      long_calls_.push_back({*from, take<LongCall>(batch->body).value_or(LongCall{-1, 0})});
      has_long_calls_ = true;
    }
  }

  for (auto next = long_calls_.begin(), end = first_not_admitted(); next != end;)
    continue_long_call(routine, next++);
  has_long_calls_ = !long_calls_.empty();
}

bool Runner::run(Routine routine) {
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || is_running() || handlers_.empty())
    return false;
  runner_ = pthread_self();
  const p2p::Receiver::RunningCalls running(receiver_);
  const std::size_t arrived = receiver_.unreceived(Traffic::call);
  run_arrived(routine, arrived);
  runner_ = pthread_t{};
  ++turns_;
  return arrived > 0;
}

void Runner::clear() {
  const std::lock_guard guard(lock_);
  std::ranges::fill(handlers_, Handler{});
  first_of_this_init_ = handlers_.size();
  long_calls_.clear();
  has_long_calls_ = false;
  finished_ = 0;
}

} // namespace weft::calls
