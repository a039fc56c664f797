#include "io/disk.hpp"

#include "base/signals.hpp"

namespace weft::io {

void Disk::call_thread() {
  if (helpers_ > 0) {
    engine_.doorbell.ring();
  } else if (has_job_to_start()) {
    engine_.is_disk_busy = true;
    has_job_.notify_one();
  }
}

Disk::Ticket Disk::submit(std::function<void()> job) {
  const std::lock_guard guard(lock_);
  if (submitted_ == 0)
    start_thread("weft-disk", [this] { work(); }).detach();
  jobs_.push_back(std::move(job));
  call_thread();
  return ++submitted_;
}

void Disk::wait(Routine routine, Ticket ticket) {
  Fiber *fiber = Fiber::current();
  if (!fiber)
    return engine_.wait([&] { return done_ >= ticket; },
                        [&] {
                          return Awaited{routine, "for the file system"};
                        });
  std::unique_lock guard(lock_);
  if (done_ < ticket)
    parked_.emplace(ticket, fiber);
  guard.unlock();
  while (done_ < ticket)
    fiber->park();
}

std::optional<std::uint64_t> Disk::count_if_idle() {
  const std::lock_guard guard(lock_);
  return done_ == submitted_ ? std::optional(submitted_) : std::nullopt;
}

void Disk::run_next(Guard &guard) {
  const std::function<void()> job = std::move(jobs_.front());
  jobs_.pop_front();
  is_running_ = true;
  guard.unlock();
  job();
  guard.lock();
  is_running_ = false;
  for (++done_; const auto waiter = parked_.extract(done_);)
    waiter.mapped()->wake();
  guard.unlock(); // The woken thread may take the processor at once.
  engine_.doorbell.ring();
  guard.lock();
}

void Disk::help_until(Routine routine, const std::atomic<bool> &is_done) {
  const auto can_go_on = [&] {
    const Guard guard(lock_);
    return is_done || has_job_to_start();
  };
  Guard guard(lock_);
  for (++helpers_; !is_done;) {
    if (has_job_to_start())
      run_next(guard);
    guard.unlock();
    engine_.attend();
    engine_.wait(can_go_on, [&] { return Awaited{routine, "for a file's I/O PE"}; });
    guard.lock();
  }
  --helpers_;
  call_thread();
}

void Disk::work() {
  for (Guard guard(lock_);;) {
    while (helpers_ > 0 || !has_job_to_start()) {
      engine_.is_disk_busy = false;
      has_job_.wait(guard);
    }
    engine_.is_disk_busy = true;
    run_next(guard);
  }
}

} // namespace weft::io
