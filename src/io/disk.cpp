#include "io/disk.hpp"

#include "base/signals.hpp"

namespace weft::io {

Disk::Ticket Disk::submit(std::function<void()> job) {
  const std::lock_guard guard(lock_);
  if (submitted_ == 0)
    start_thread("weft-disk", [this] { work(); }).detach();
  jobs_.push_back(std::move(job));
  engine_.is_disk_busy = true;
  has_job_.notify_one();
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

void Disk::work() {
  for (std::unique_lock guard(lock_);;) {
    engine_.is_disk_busy = !jobs_.empty();
    has_job_.wait(guard, [&] { return !jobs_.empty(); });
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    guard.unlock();
    job();
    guard.lock();
    for (++done_; const auto waiter = parked_.extract(done_);)
      waiter.mapped()->wake();
    guard.unlock(); // The woken thread may take the processor at once.
    engine_.doorbell.ring();
    guard.lock();
  }
}

} // namespace weft::io
