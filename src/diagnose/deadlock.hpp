// Finds that no PE can ever go on. Stalled threads do the work between their sleeps, and never
// wait for it.
//
// A wave climbs a binary tree of the PEs. Each adds itself to its children's tallies once all its
// threads are stuck and its operations are complete. Every thread looks at its condition
// between two waves, so if those show termination, none can ever go on. Each PE then tells PE 0
// what it waits for.
#pragma once

#include "am/termination.hpp"
#include "diagnose/stalls.hpp"
#include "p2p/receiver.hpp"

#include <functional>

namespace weft::diagnose {

class DeadlockSearch {
public:
  struct Subject {
    // Unless the job is being checked, it is ended only if a PE has left or has no more room for
    // unexpected messages: otherwise a signal handler or a debugger may yet change a variable. If
    // none is watched, a PE that is freeing or closing counts too: it may have returned early, and
    // be kept from leaving by a destructor. So does one that waits for a future.
    bool is_checked;
    // If no thread can go on and nothing is in flight, a count that any progress would raise.
    std::function<std::optional<std::uint64_t>()> changes_if_stuck;
    std::function<std::string()> remarks; // Lines to add to what the threads wait for.
  };

  DeadlockSearch(p2p::Receiver &receiver, Stalls &stalls, Subject subject);

  // A thread that has been stalled for so long calls this after each sleep.
  void step(Clock::duration stalled_for);

private:
  enum class Stage { tallying, awaiting_order, confessing };
  enum class Order : std::uint8_t { tally, confess };

  struct Tally {
    am::Termination::Counts messages;
    std::uint64_t leaving = 0;
    std::uint64_t at_limit = 0;
    std::uint64_t releasing = 0;
    std::uint64_t watching = 0;

    void add(const Tally &other);
  };

  void try_to_tally();
  void judge(const Tally &tally);
  void obey(Order order);
  std::string confession() const;
  void hear_confessions();
  void send(int to, Bytes body);

  std::optional<std::vector<std::byte>> receive_bytes(int from);
  template <class T>
  std::optional<T> receive(int from);

  am::Messenger &messenger_;
  p2p::Receiver &receiver_;
  Stalls &stalls_;
  const Subject subject_;
  const int me_;
  const int pes_;
  std::vector<int> children_;

  std::mutex lock_;
  Stage stage_ = Stage::tallying;
  Clock::time_point next_try_;
  std::size_t children_heard_ = 0;
  Tally below_;

  am::Termination termination_; // These three are PE 0's.
  Tally last_wave_;
  std::vector<std::string> confessions_;
};

} // namespace weft::diagnose
