// Three threads add to a plain count under a lock.
#pragma once

#include "../product.hpp"

namespace weak_memory {

template <class Lock>
class LockScenario : public Scenario {
public:
  void finish() override {
    expect(count_ == turns_[0] + turns_[1] + turns_[2], "no addition is lost");
  }

protected:
  void take_turns(unsigned turns) {
    for (unsigned turn = 0; turn < turns; ++turn) {
      const std::lock_guard guard(lock_);
      system_call(nullptr, false); // Another thread may run while this one holds the lock.
      ++count_;
    }
    turns_[this_thread()] += turns;
  }

private:
  Lock lock_;
  unsigned count_ = 0;
  std::array<unsigned, thread_count> turns_{};
};

struct SpinningThreads : LockScenario<SpinLock> {
  void run(int) override { take_turns(2); }
};

// Thread 0 owns the lock, or will after one more turn, when the others come for it.
struct RevokedOwner : LockScenario<BiasedLock> {
  RevokedOwner() {
    BiasedLock::allow_owners();
    take_turns(BiasedLock::turns_to_own - random_below(2));
  }
  void run(int thread) override { take_turns(thread == 0 ? 3 : 1); }
};

struct RevokedWithoutMembarrier : RevokedOwner {
  RevokedWithoutMembarrier() { is_membarrier_forbidden = true; }
};

// Thread 0 loses the lock to a new owner, and wins it back. Thread 2 revokes it once more.
struct ChangingOwners : RevokedOwner {
  void run(int thread) override {
    const int place = thread == 2 ? 2 : 1 - thread;
    // Relaxed, so that only the lock orders the threads.
    spin_until([&] { return owners_so_far.load(Order::relaxed) == place; });
    take_turns(thread == 2 ? 1 : BiasedLock::turns_to_own);
    owners_so_far.store(place + 1, Order::relaxed);
    take_turns(3);
  }

  Atomic<int> owners_so_far;
};

} // namespace weak_memory
