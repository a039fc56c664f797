#include "base/workers.hpp"

#include "base/signals.hpp"

namespace weft {

void Workers::submit(std::uint64_t queue, std::function<void()> task) {
  const std::lock_guard guard(lock_);
  const auto [entry, is_new] = queues_.try_emplace(queue);
  entry->second.push_back(std::move(task));
  if (!is_new)
    return;
  unattended_.push_back(queue);
  if (++busy_ <= threads_)
    return has_work_.notify_one();
  ++threads_;
  start_thread("weft-worker", [this] { work(); }).detach();
}

void Workers::work() {
  for (std::unique_lock guard(lock_);; --busy_) {
    has_work_.wait(guard, [&] { return !unattended_.empty(); });
    const auto queue = queues_.find(unattended_.front());
    unattended_.pop_front();
    for (auto &tasks = queue->second; !tasks.empty(); tasks.pop_front()) {
      const std::function<void()> task = std::move(tasks.front());
      guard.unlock();
      task();
      ++finished_;
      guard.lock();
    }
    queues_.erase(queue);
  }
}

} // namespace weft
