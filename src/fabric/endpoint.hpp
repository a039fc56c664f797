// An endpoint and its completion queue. Any thread may call anything here.
//
// Callers bound how many operations they start. Starting one never blocks: one that the provider
// turns away joins a backlog, which poll() retries. So a message handler may send, and nothing here
// assumes any order.
#pragma once

#include "fabric/operation.hpp"

#include <vector>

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

  // Only the main endpoint is the target of other PEs' operations.
  enum class Role { main, private_context };
  static constexpr std::size_t longest_name = 512;

  Endpoint(const Domain &domain, Events &events, Role role);
  ~Endpoint() { close(); }

  fid_ep *get() const { return endpoint_.get(); }
  const std::vector<std::byte> &name() const { return name_; }

  // Writes and atomics complete once the target's memory has changed.
  void write(const Remote &to, Bytes source, Protocol protocol, Pending &pending);
  void read(MutableBytes dest, const Remote &from, Pending &pending);
  void atomic(const Remote &at, const Atomic &atomic, void *fetched, Pending &pending);

  // Copies the parts into one message. `delivered`, if given, completes on its arrival.
  void send(const Remote &to, std::initializer_list<Bytes> parts, Pending *delivered);

  bool is_idle() const { return in_flight_ == 0; }

  // Returns whether anything completed or arrived.
  bool poll();

  // A descriptor to sleep on, or -1. It may be used only after may_sleep() has said yes.
  int wait_descriptor() const { return wait_descriptor_; }
  bool may_sleep();

  // From here on, operations are accepted but go nowhere.
  void close();

private:
  static constexpr int queue_size = 1024;

  struct Failure {
    std::optional<WorldPe> peer;
    std::string reason;
  };

  void open_queue();
  void open_endpoint(Role role);
  Operation &prepare(Operation::Kind kind, const Remote &remote, Pending *pending);
  void use_callers_memory(Operation &op, Bytes memory, std::uint64_t access);
  void start(Operation &op);

  // These need the lock.
  void add_spare();
  bool try_post(Operation &op);
  void post_receive(Operation &op);
  int &slots_of(WorldPe pe);
  void take_slots(WorldPe pe, int count);
  void retry_backlog();
  void finish(Operation &op);
  void read_failure();

  const Domain &domain_;
  Events &events_;
  Handle<fid_cq> queue_;
  Handle<fid_stx> transmit_context_;
  Handle<fid_ep> endpoint_;
  std::vector<std::byte> name_;
  int wait_descriptor_ = -1;

  SpinLock lock_;
  std::vector<std::unique_ptr<Operation>> operations_;
  std::vector<Operation *> spare_;
  std::vector<Operation *> backlog_;
  long free_slots_; // Of the provider's transmit queue.
  std::vector<int> slots_by_pe_;
  std::optional<Failure> failure_;
  std::atomic<int> in_flight_ = 0;
};

} // namespace weft::fabric
