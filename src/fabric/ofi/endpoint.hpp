// An endpoint and its completion queue. Any thread may call anything here.
//
// Callers bound how many operations they start. Starting one never blocks: one that the provider
// turns away joins a backlog, which poll() retries. So a message handler may send. Operations on
// one PE reach the provider in the order of their calls, but it may reorder them.
#pragma once

#include "fabric/ofi/operation_pool.hpp"
#include "fabric/ofi/raw_endpoint.hpp"

#include <deque>
#include <map>

namespace weft::fabric {

class Endpoint {
public:
  // The owner's side. Both are called without the endpoint's lock.
  class Events {
  public:
    virtual void on_message(Bytes message) = 0;
    virtual void on_failure(std::optional<WorldPe> peer, std::string_view reason) = 0;

  protected:
    ~Events() = default;
  };

  Endpoint(const Domain &domain, Events &events, RawEndpoint raw);
  ~Endpoint() { close(); }

  const RawEndpoint &raw() const { return raw_; }

  // Puts and atomics complete once the target's memory has changed, unless the provider
  // acknowledges early. A buffered operation moves at most bounce_size bytes.
  void start(const Rma &rma, const Remote &remote, Transport::Callback &callback);
  // As Transport::send(), with a head before the parts.
  void send(const Remote &to, Bytes head, std::initializer_list<Bytes> parts, Bytes lent);

  // Returns once any thread that is now in a call to the provider has left that call.
  void await_current_call() { const std::lock_guard guard(lock_); }

  bool is_idle() const { return in_flight_ == 0; }

  // Returns whether anything completed or arrived.
  bool poll();

  Transport::Sleep prepare_to_sleep();

  // Keeps other threads out of the provider, for a fork.
  void pause() { lock_.lock(); }
  void resume() { lock_.unlock(); }

  // From here on, operations are accepted but go nowhere.
  void close();

private:
  struct Failure {
    std::optional<WorldPe> peer;
    std::string reason;
  };

  Operation &prepare(Operation::Kind kind, const Remote &remote, std::size_t buffer_size = 0);
  void submit(Operation &op);

  // These need the lock.
  OperationPool &pool_for(std::size_t buffer_size) {
    return buffer_size > bounce_size ? large_operations_ : operations_;
  }
  bool try_post(Operation &op);
  void post_receive(Operation &op);
  int &slots_of(WorldPe pe);
  void take_slots(WorldPe pe, int count);
  void retry_backlog();
  Transport::Callback *finish(Operation &op);
  ssize_t read_completions(std::span<fi_cq_msg_entry> entries);
  void read_failure();

  const Domain &domain_;
  Events &events_;
  RawEndpoint raw_;
  const bool gathers_; // The provider can send from any memory, and from two places at once.

  AdaptiveMutex lock_;
  OperationPool operations_;
  OperationPool large_operations_; // For messages that a bounce buffer cannot hold.
  std::map<fi_addr_t, std::deque<Operation *>> backlog_; // By peer. None is empty.
  long free_slots_;                                      // Of the provider's transmit queue.
  std::vector<int> slots_by_pe_;
  std::optional<Failure> failure_;
  std::atomic<int> in_flight_ = 0;
};

} // namespace weft::fabric
