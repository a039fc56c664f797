// What a stream keeps so that it may send small batches as datagrams. They need no connection and
// are quicker than TCP, but the network may lose, repeat or reorder them, or block them all.
//
//   sender                                    receiver
//     | .. batch 7, as a datagram ............> |  applies it, and keeps its reply
//     |           x........... reply to 7 ..... |
//     | -- batch 7 again, reliably -----------> |  knows the number, so does not apply it
//     | <--------------------- reply to 7 ----- |
//
// So a loss costs time, and nothing else. Only a few datagrams are ever in flight to a peer, which
// leaves no congestion to control.
#pragma once

#include "fabric/transport.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace weft::fabric {

// Sequence numbers wrap around.
constexpr bool is_before(std::uint32_t left, std::uint32_t right) {
  return static_cast<std::int32_t>(left - right) < 0;
}

// A batch goes as a datagram only if all but so many before it have finished.
inline constexpr std::uint32_t datagram_window = 8;

// One PE's settings and experience, which all of its streams share.
struct DatagramPolicy {
  std::atomic<bool> is_suspended = false;
  // Longer than a PE that computes takes to acknowledge one.
  Clock::duration resend_after = std::chrono::milliseconds(2);
  // A peer whose datagrams vanish is sent this many batches reliably, and four times as many after
  // each relapse. They take ten times as long as the losses did.
  std::uint32_t first_pause = 2048;
  std::atomic<unsigned> losses_in_a_row = 0; // To any peers.
};

// The sender's side. The stream's send lock guards it.
class SentDatagrams {
public:
  struct Copy {
    std::uint32_t number;
    std::vector<std::byte> records;
    std::optional<Clock::time_point> due = {}; // Set when the timer first runs.
    bool is_resent = false;
  };

  // Behind a firewall, each new peer would otherwise cost two losses.
  explicit SentDatagrams(DatagramPolicy &policy)
      : policy_(policy), pause_(policy.first_pause),
        paused_for_(policy.losses_in_a_row >= datagram_window ? pause_ : 0) {}

  // Returns whether the batch is to go as a datagram. If so, it has been copied.
  bool admit(std::uint32_t number, std::initializer_list<Bytes> parts) {
    if (policy_.is_suspended)
      return false;
    if (paused_for_ > 0) {
      --paused_for_;
      return false;
    }
    Copy &copy = copies_.emplace_back(Copy{number, {}});
    for (const Bytes part : parts)
      copy.records.insert(copy.records.end(), part.begin(), part.end());
    return true;
  }

  // A packet has finished all batches before `unfinished`. If it is a datagram, they were merely
  // slow. Those that a reliable packet finishes together count as one loss.
  void retire(std::uint32_t unfinished, Delivery delivery) {
    const auto end = std::ranges::find_if_not(
        copies_, [&](const Copy &copy) { return is_before(copy.number, unfinished); });
    if (end == copies_.begin())
      return;
    if (copies_.front().is_resent && delivery == Delivery::reliable)
      note_loss();
    else if (delivery == Delivery::datagram)
      note_arrival();
    copies_.erase(copies_.begin(), end);
  }

  // What must be sent again by now.
  std::vector<Copy> take_overdue(Clock::time_point now) {
    std::vector<Copy> overdue;
    for (Copy &copy : copies_) {
      copy.due = copy.due.value_or(now + policy_.resend_after);
      if (*copy.due <= now && !std::exchange(copy.is_resent, true))
        overdue.push_back({copy.number, std::move(copy.records)});
    }
    return overdue;
  }
  bool may_become_overdue() const { return !std::ranges::all_of(copies_, &Copy::is_resent); }

private:
  // A loss costs as much as some hundreds of datagrams save.
  static constexpr unsigned arrivals_per_loss = 256;
  static constexpr std::uint32_t longest_pause = 1 << 20;

  void note_arrival() {
    policy_.losses_in_a_row.store(0, std::memory_order_relaxed); // Only a hint.
    if (arrivals_ < arrivals_per_loss && ++arrivals_ == arrivals_per_loss)
      pause_ = policy_.first_pause;
  }
  void note_loss() {
    ++policy_.losses_in_a_row;
    if (std::exchange(arrivals_, 0) < arrivals_per_loss)
      paused_for_ = std::exchange(pause_, std::min(4 * pause_, longest_pause));
  }

  DatagramPolicy &policy_;
  std::vector<Copy> copies_;              // Oldest first.
  unsigned arrivals_ = arrivals_per_loss; // Since the last loss.
  std::uint32_t pause_;
  std::uint32_t paused_for_;
};

// The receiver's side: the replies that went as datagrams, and that the sender may not have. The
// stream's receive lock guards it.
class KeptReplies {
public:
  void keep(std::uint32_t number, Bytes reply) {
    std::erase_if(kept_, [&](const Kept &old) { return number - old.number >= datagram_window; });
    kept_.push_back({number, {reply.begin(), reply.end()}});
  }

  // Empty if there is none.
  Bytes reply_to(std::uint32_t number) const {
    const auto found = std::ranges::find(kept_, number, &Kept::number);
    return found == kept_.end() ? Bytes() : found->reply;
  }

private:
  struct Kept {
    std::uint32_t number;
    std::vector<std::byte> reply;
  };
  std::vector<Kept> kept_;
};

} // namespace weft::fabric
