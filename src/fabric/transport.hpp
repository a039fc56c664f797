// What the layers above need of a network. libfabric implements it in fabric/ofi, and a simulator
// does in the tests.
//
// A transport keeps no order: a message or RMA operation may overtake any other. It loses nothing
// but datagrams, which may also come twice.
// Starting one never blocks, so a handler may send, and callers must bound how many they start.
// Any thread may call anything here.
#pragma once

#include "base/waiting.hpp"
#include "fabric/place.hpp"

#include <array>
#include <initializer_list>

namespace weft::fabric {

// One of the network's own operations on another PE's memory.
struct Rma {
  // A flush completes once the earlier puts to its PE are in memory. See acknowledges_early.
  enum class Kind { put, get, atomic, flush };

  Kind kind;
  WorldPe pe;
  MutableBytes local = {};  // A put's source or a get's destination.
  bool is_buffered = false; // The data passes through a bounce buffer, so start() copies a put's.
  Atomic atomic = {};
  void *fetched = nullptr;

  // Transport::resolve() fills these.
  std::uint64_t address = 0;
  std::uint64_t key = 0;
  void *descriptor = nullptr;
};

enum class Delivery : std::uint8_t { reliable, datagram };

class Transport {
public:
  struct Capabilities {
    std::size_t largest_message;
    std::size_t largest_buffered;     // It is best to copy a put of up to this size.
    bool has_costly_messages;         // Each is a system call, as over TCP.
    std::size_t largest_datagram = 0; // Zero where they would be no quicker than messages.
    std::size_t best_piece = 0;       // If not zero, a long RMA transfer is quicker in such pieces.
    bool acknowledges_early = false;  // A put may complete before its data is in memory.
    bool nic_does_atomics = false;    // Then no CPU may apply one, even to its own memory.
  };

  // Both interfaces are called with no lock of the transport's held. Only poll() calls on_message()
  // and on_complete().
  class Events {
  public:
    virtual void on_message(WorldPe from, Bytes message, Delivery delivery) = 0;
    virtual void on_start() = 0; // An operation has begun, so someone must poll.

  protected:
    ~Events() = default;
  };
  class Callback {
  public:
    virtual void on_complete() = 0;

  protected:
    ~Callback() = default;
  };

  const Capabilities capabilities;
  Events *events = nullptr; // Set before the first call of anything below.

  // A message is its parts, which are copied, and then `lent`. The caller leaves that alone until
  // it knows that the message has arrived, and has then called reclaim_lent().
  virtual void send(WorldPe to, std::initializer_list<Bytes> parts, Bytes lent = {}) = 0;
  // The news of an arrival may come by datagram, while the thread that has sent the message is
  // still in the provider. This waits until that thread has left.
  virtual void reclaim_lent() {}
  virtual void send_datagram(WorldPe to, std::initializer_list<Bytes> parts) = 0;

  virtual bool has_atomic(const Atomic &atomic) const = 0;
  // If not, a transfer with this local buffer must be buffered.
  virtual bool can_use_in_place(Bytes buffer) const = 0;
  // Aims an operation at a place in a window, and shortens `local` to what one operation can move.
  virtual void resolve(Rma &rma, const Window &window, std::size_t offset) = 0;
  virtual void start(const Rma &rma, Callback &callback) = 0;

  // Returns whether anything completed or arrived.
  virtual bool poll(Clock::time_point now) = 0;
  virtual bool is_idle() const = 0;

  // For a thread that wants to sleep until there is something to poll.
  struct Sleep {
    enum { on_descriptors, by_naps, has_work, is_in_use } advice;
    std::array<int, 2> descriptors{-1, -1};
  };
  virtual Sleep prepare_to_sleep() = 0;

  // A queue for one thread's RMA alone, or null if there are no more. It lasts as long as this.
  static constexpr std::size_t most_private = 16;
  virtual Transport *open_private() = 0;

  // When a thread of the program last polled, or did something that soon will. Relaxed, since it
  // only tells the progress thread to keep away.
  void note_attention(Clock::time_point now) { attended_.store(now, std::memory_order_relaxed); }
  void note_polling(bool is_polled) { is_polled_.store(is_polled, std::memory_order_relaxed); }
  bool was_attended_since(Clock::time_point since) const { return attended_.load() > since; }
  bool is_polled() const { return is_polled_; }

protected:
  explicit Transport(const Capabilities &capabilities) : capabilities(capabilities) {}
  ~Transport() = default;

private:
  alignas(cache_line) std::atomic<Clock::time_point> attended_{};
  std::atomic<bool> is_polled_ = false; // One poll may move megabytes.
};

} // namespace weft::fabric
