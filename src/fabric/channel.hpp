// One context's operations on the fabric. Each goes into a batch or becomes one of the provider's
// own, and the channel keeps order and tells completion across the two.
#pragma once

#include "fabric/batch_policy.hpp"
#include "fabric/tracker.hpp"

#include <unordered_set>

namespace weft::fabric {

// Whether a call returns only when the caller's buffer is its own again, or leaves that to quiet.
enum class Completion { blocking, deferred };

enum class Ownership { shared, one_thread };

struct Network;
struct Remote;

class alignas(cache_line) Channel {
public:
  Channel(Lane &lane, std::uint32_t number);

  std::uint32_t number() const { return number_; }
  Outbox &outbox() { return outbox_; }

  void ask_for_batches(bool wanted) { policy_.ask_for_batches(wanted); }

  void put(Place dest, Bytes source, Completion completion);
  void get(MutableBytes dest, Place source, Completion completion);
  void put(Place dest, Bytes source, Tracker &tracker);
  void get(MutableBytes dest, Place source, Tracker &tracker);
  void put_strided(Place dest, const std::byte *source, const Strides &strides);
  void get_strided(std::byte *dest, Place source, const Strides &strides);

  // `fetched` may be null. Then there is nothing to block for.
  void atomic(Place place, const Atomic &atomic, void *fetched, Completion completion);

  // The signal is applied after the data has arrived.
  void put_signal(Place dest, Bytes source, Place signal, const Atomic &update);

  // The notice is handed to the target's subscriber after the data, if any, has arrived.
  void put_notify(Place dest, Bytes source, std::uint64_t id);

  // These two are complete on return.
  void write_window(WorldPe pe, const Window &window, std::size_t offset, Bytes source);
  void read_window(MutableBytes dest, WorldPe pe, const Window &window, std::size_t offset);

  void fence();
  void quiet();
  void complete_locally() { drain(updates_); } // Batches hold copies.
  bool is_quiet() const { return outbox_.is_idle() && updates_.is_done() && reads_.is_done(); }

  // Whether an operation would go into a batch. The first is for a put, and the second for a
  // strided block or a put with a notice.
  bool batches(std::size_t size) const {
    return policy_.batches_alone(size, [&] { return !is_quiet(); });
  }
  bool batches_in_company(std::size_t size) const { return policy_.batches_in_company(size); }
  bool batches_get(std::size_t size, Completion completion) const;
  bool batches_atomic(const Atomic &atomic) const;
  bool batches_signalled(std::size_t size) const;

private:
  // The provider's own operations.
  bool can_use_in_place(Bytes buffer) const;
  bool copies(Bytes source) const;
  void write(auto dest, Bytes source, Pending &pending);
  void read(MutableBytes dest, auto source, Pending &pending);
  void native_atomic(Place place, const Atomic &atomic, void *fetched, Completion completion);
  void compare_swap_loop(Place place, const Atomic &atomic, void *fetched);
  void flush(WorldPe pe, Pending &pending);
  void flush_all();
  void admit(const Pending &pending);
  void drain(const Pending &pending);

  Lane &lane_;
  Network &network_;
  const std::uint32_t number_;
  Outbox outbox_;
  BatchPolicy policy_;

  Pending updates_;
  Pending reads_;
  std::atomic<int> draining_ = 0;
  std::atomic<unsigned> admitted_ = 0;

  // Where the provider acknowledges early: the PEs written to since the last quiet.
  std::mutex flushing_;
  SpinLock unflushed_lock_;
  std::unordered_set<WorldPe> unflushed_;
};

} // namespace weft::fabric
