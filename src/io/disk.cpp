#include "io/disk.hpp"

#include "base/signals.hpp"

namespace weft::io {

Disk::Ticket Disk::submit(std::function<void()> job) {
  const std::lock_guard guard(lock_);
  if (submitted_ == 0)
    start_thread("weft-disk", [this] { work(); }).detach();
  jobs_.push_back(std::move(job));
  has_job_.notify_one();
  return ++submitted_;
}

void Disk::wait(Routine routine, Ticket ticket) {
  engine_.wait([&] { return done_ >= ticket; },
               [&] {
                 return Awaited{routine, "for the file system"};
               });
}

void Disk::work() {
  for (;;) {
    std::unique_lock guard(lock_);
    has_job_.wait(guard, [&] { return !jobs_.empty(); });
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    guard.unlock();
    job();
    ++done_;
    engine_.doorbell.ring();
  }
}

} // namespace weft::io
