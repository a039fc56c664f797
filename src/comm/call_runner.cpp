#include "comm/call_runner.hpp"

namespace weft::comm {

int CallRunner::add(Routine routine, shmemx_handler_t function, void *argument) {
  const std::lock_guard guard(lock_);
  if (handlers_.size() == CallHead::most_handlers)
    fail(routine, "a job can register only {} handlers", CallHead::most_handlers);
  batch_.resize(fabric::Batch::largest);
  handlers_.push_back({function, argument});
  return static_cast<int>(added_++);
}

void CallRunner::remove(Routine routine, int handler) {
  const std::lock_guard guard(lock_);
  if (static_cast<unsigned>(handler) < first_of_this_init_)
    return;
  if (!was_added(handler) || !std::exchange(handlers_[handler].function, nullptr))
    fail_unknown(routine, handler);
}

void CallRunner::fail_unknown(Routine routine, int handler) const {
  fail(routine, "handler {} is unknown: {}", handler,
       was_added(handler) ? "it has been deregistered"
                          : "shmemx_call_register has not returned it");
}

void CallRunner::run_batch(Routine routine, WorldPe from, Bytes calls) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; at + sizeof(CallHead) <= calls.size(); ++count) {
    CallHead head;
    std::memcpy(&head, &calls[at], sizeof head);
    if (head.size > calls.size() - at - sizeof head)
      fail(routine, "a call from PE {} is cut short", number(from));
    if (head.handler >= handlers_.size() || !handlers_[head.handler].function)
      fail(routine,
           "PE {} has called handler {}, which is unknown here; deregister a handler only after "
           "shmemx_call_barrier",
           number(from), head.handler + 0);
    const auto [function, argument] = handlers_[head.handler];
    function(calls.data() + at + sizeof head, head.size, number(from), argument);
    at += head.record_size();
  }
  finished_ += count;
}

void CallRunner::take_fragment(Routine routine, WorldPe from, Bytes fragment, bool is_last) {
  std::vector<std::byte> &call = fragments_[from];
  if (Bytes rest = fragment; call.empty())
    call.reserve(take<CallHead>(rest).value_or(CallHead{}).record_size());
  call.insert(call.end(), fragment.begin(), fragment.end());
  if (is_last)
    run_batch(routine, from, fragments_.extract(from).mapped());
}

bool CallRunner::run(Routine routine) {
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard || is_running() || handlers_.empty())
    return false;
  runner_ = pthread_self();
  messenger_.note_handlers_running(true);
  const std::size_t arrived = messenger_.unreceived(Traffic::call);
  for (std::size_t taken = 0; taken < arrived;) {
    PostedReceive receive(Traffic::call, call_tag, std::nullopt, batch_);
    if (!messenger_.try_receive(receive))
      break;
    const auto [from, size] = receive.envelope;
    const Bytes bytes(batch_.data(), std::min(size, batch_.size()));
    taken += Message(Traffic::call, call_tag, bytes).cost();
    if (receive.form == Form::whole && !fragments_.contains(from))
      run_batch(routine, from, bytes);
    else
      take_fragment(routine, from, bytes, receive.form == Form::whole);
  }
  messenger_.note_handlers_running(false);
  runner_ = pthread_t{};
  ++turns_;
  return arrived > 0;
}

void CallRunner::clear() {
  const std::lock_guard guard(lock_);
  std::ranges::fill(handlers_, Handler{});
  first_of_this_init_ = handlers_.size();
  fragments_.clear();
  finished_ = 0;
}

} // namespace weft::comm
