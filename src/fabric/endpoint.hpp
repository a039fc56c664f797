// An endpoint and its completion queue. Any thread may call anything here.
//
// Callers bound how many operations they start. Starting one never blocks: one that the provider
// turns away joins a backlog, which poll() retries. So a message handler may send. Operations on
// one PE reach the provider in the order of their calls, but it may reorder them.
#pragma once

#include "fabric/operation_pool.hpp"
#include "fabric/raw_endpoint.hpp"

namespace weft::fabric {

class Endpoint {
public:
  // The owner's side. All three are called without the endpoint's lock.
  class Events {
  public:
    virtual void on_message(Bytes message) = 0;
    virtual void on_failure(std::optional<WorldPe> peer, std::string_view reason) = 0;
    virtual void on_start() = 0; // An operation has begun, so someone must poll.

  protected:
    ~Events() = default;
  };

  Endpoint(const Domain &domain, Events &events, RawEndpoint raw);
  ~Endpoint() { close(); }

  const RawEndpoint &raw() const { return raw_; }

  // These two go through a bounce buffer, and so move at most bounce_size bytes. The source is the
  // caller's again on return.
  void write_copy(const Remote &to, Bytes source, Pending &pending);
  void read_copy(MutableBytes dest, const Remote &from, Pending &pending);

  // Writes and atomics complete once the target's memory has changed, unless the provider
  // acknowledges early. Then a flush completes once the earlier writes to its PE have landed.
  void write(const Remote &to, LocalBuffer source, Pending &pending);
  void read(LocalBuffer dest, const Remote &from, Pending &pending);
  void flush(const Remote &readable, Pending &pending);
  void atomic(const Remote &at, const Atomic &atomic, void *fetched, Pending &pending);

  // Copies the parts into one message. `delivered`, if given, completes on its arrival.
  void send(const Remote &to, std::initializer_list<Bytes> parts, Pending *delivered);

  bool is_idle() const { return in_flight_ == 0; }

  // Returns whether anything completed or arrived.
  bool poll();

  // A descriptor to sleep on, or -1. It may be used only after arm() has succeeded.
  int wait_descriptor() const { return raw_.wait_descriptor(); }
  enum class Arming { armed, has_work, in_use };
  Arming arm();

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

  Operation &prepare(Operation::Kind kind, const Remote &remote, Pending *pending);
  void start(Operation &op);

  // These need the lock.
  bool is_backlogged(const Remote &peer) const;
  bool try_post(Operation &op);
  void post_receive(Operation &op);
  int &slots_of(WorldPe pe);
  void take_slots(WorldPe pe, int count);
  void retry_backlog();
  void finish(Operation &op);
  ssize_t read_completions(std::span<fi_cq_msg_entry> entries);
  void read_failure();

  const Domain &domain_;
  Events &events_;
  RawEndpoint raw_;

  SpinLock lock_;
  OperationPool operations_;
  std::vector<Operation *> backlog_;
  long free_slots_; // Of the provider's transmit queue.
  std::vector<int> slots_by_pe_;
  std::optional<Failure> failure_;
  std::atomic<int> in_flight_ = 0;
};

} // namespace weft::fabric
