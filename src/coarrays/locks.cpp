// LOCK, UNLOCK and CRITICAL, as a queue: first come, first served.
//
// The lock variable names the last image of its queue. An image may hold many locks, so the links
// of the queue are signals, and take no memory that would have to be symmetric.
//
//   the holder                     the next image                  the variable
//       |                                | -- swap: I am last -----------> |
//       | <-- signal: I follow you ----- |                                 |
//       | -- if I am last, clear it: fails ------------------------------> |
//       | -- signal: it is yours ------> |
#include "coarrays/errands.hpp"
#include "coarrays/words.hpp"

#include <set>

namespace weft::coarrays {
namespace {

std::set<std::uint64_t> &held_locks = *new std::set<std::uint64_t>;

class Lock {
public:
  // One CRITICAL construct excludes the images of all teams.
  Lock(Routine routine, void *token, std::size_t index, int image)
      : routine_(routine), last_(word_of_element(token, index)),
        home_(coarray_of(token).is_critical ? WorldPe(0) : pe_or_own(image)),
        id_(derive_tag(derive_tag(coarray_of(token).id, index), number(home_))) {}

  bool is_held_here() const { return held_locks.contains(id_); }
  bool is_free() const { return change_last(AtomicOp::fetch, nobody) == nobody; }

  bool try_acquire() const {
    const bool is_acquired = change_last(AtomicOp::compare_swap, own_name(), nobody) == nobody;
    if (is_acquired)
      held_locks.insert(id_);
    return is_acquired;
  }

  // Fails if the image ahead has stopped, and so will keep the lock for ever.
  bool acquire() const {
    if (const AtomicWord ahead = change_last(AtomicOp::swap, own_name()); ahead != nobody) {
      images->signal(routine_, WorldPe(ahead - 1), following_tag(), Awaiting::any_sender);
      if (!images->await_signal(routine_, WorldPe(ahead - 1), passing_tag(), "to release the lock"))
        return false;
    }
    held_locks.insert(id_);
    return true;
  }

  void release() const {
    held_locks.erase(id_);
    if (change_last(AtomicOp::compare_swap, nobody, own_name()) == own_name())
      return;
    const auto next = images->await_signal(routine_, std::nullopt, following_tag(),
                                           "for the next holder of the lock");
    images->signal(routine_, next.value(), passing_tag(), Awaiting::this_sender);
  }

private:
  static constexpr AtomicWord nobody = 0;
  static AtomicWord own_name() { return number(images->me) + 1; }

  std::uint64_t following_tag() const { return derive_tag(id_, 0); }
  std::uint64_t passing_tag() const { return derive_tag(id_, 1); }
  AtomicWord change_last(AtomicOp op, AtomicWord operand, AtomicWord expected = 0) const {
    return images->fetch(routine_, last_, op, operand, home_, expected);
  }

  Routine routine_;
  AtomicWord *last_;
  WorldPe home_;
  std::uint64_t id_;
};

bool is_critical(void *token) { return token && coarray_of(token).is_critical; }

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void _gfortran_caf_lock(void *token, std::size_t index, int image, int *is_acquired, int *stat,
                        char *message, std::size_t length) {
  const Routine routine = is_critical(token) ? "CRITICAL" : "LOCK";
  execute(routine, Activity::wait, [&] {
    const Status status(stat, message, length);
    const Lock lock(routine, token, index, image);
    end_segment(routine);
    if (is_acquired)
      *is_acquired = false;
    if (lock.is_held_here())
      status.report(Stat::locked, "this image holds the lock already");
    else if (is_acquired)
      *is_acquired = lock.try_acquire();
    else if (!lock.acquire())
      status.report(Stat::stopped_image, "the image that holds the lock has stopped");
  });
}

void _gfortran_caf_unlock(void *token, std::size_t index, int image, int *stat, char *message,
                          std::size_t length) {
  const Routine routine = is_critical(token) ? "END CRITICAL" : "UNLOCK";
  execute(routine, Activity::ordering, [&] {
    const Status status(stat, message, length);
    const Lock lock(routine, token, index, image);
    end_segment(routine);
    if (lock.is_held_here())
      lock.release();
    else if (lock.is_free())
      status.report(Stat::unlocked, "the lock is not locked");
    else
      status.report(Stat::locked_other_image, "another image holds the lock");
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
