#include "base/deadlines.hpp"

#include "base/progress.hpp"

#include <mutex>
#include <vector>

namespace weft {

void Deadlines::insert(Timer &timer, Clock::time_point due) {
  std::unique_lock guard(lock_);
  const Clock::time_point before = timer.due_;
  if (before <= due)
    return;
  if (before != Clock::time_point::max())
    queue_.erase(timer.place_);
  timer.due_ = due;
  timer.place_ = queue_.emplace(due, &timer);
  earliest_ = queue_.begin()->first;
  guard.unlock();
  engine_.note_work();
}

void Deadlines::run(Clock::time_point now, Program program) {
  if (is_empty())
    return;
  std::vector<Timer *> taken;
  std::unique_lock guard(lock_);
  next_run_ = now + grain;
  const auto end = program == Program::polls ? queue_.upper_bound(now) : queue_.end();
  for (auto next = queue_.begin(); next != end; next = queue_.erase(next))
    taken.emplace_back(next->second)->due_ = Clock::time_point::max();
  earliest_ = queue_.empty() ? Clock::time_point::max() : queue_.begin()->first;
  guard.unlock();
  for (Timer *timer : taken)
    timer->on_deadline(now, program);
}

} // namespace weft
