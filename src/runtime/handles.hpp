// Objects that the program names by handle. A handle is a number that is never given twice, so a
// stale one is always known for what it is.
#pragma once

#include "base/waiting.hpp"

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace weft::runtime {

// Any thread may call anything here.
template <class Handle, class Object>
class Handles {
public:
  // `first` should be a number that an uninitialised variable is unlikely to hold.
  explicit Handles(std::uintptr_t first) : first_(first) {}

  Handle add(std::shared_ptr<Object> object) {
    const std::lock_guard guard(lock_);
    const auto handle = reinterpret_cast<Handle>(first_ + issued_++);
    live_[handle] = std::move(object);
    return handle;
  }
  void remove(Handle handle) {
    const std::lock_guard guard(lock_);
    live_.erase(handle);
  }
  void clear() {
    const std::lock_guard guard(lock_);
    live_.clear();
  }

  std::vector<std::shared_ptr<Object>> all() {
    const std::lock_guard guard(lock_);
    std::vector<std::shared_ptr<Object>> objects;
    for (const auto &[handle, object] : live_)
      objects.push_back(object);
    return objects;
  }

protected:
  // Null unless the handle is live.
  std::shared_ptr<Object> look_up(Handle handle) {
    const std::lock_guard guard(lock_);
    const auto found = live_.find(handle);
    return found == live_.end() ? nullptr : found->second;
  }
  bool was_issued(Handle handle) const {
    return reinterpret_cast<std::uintptr_t>(handle) - first_ < issued_;
  }

private:
  const std::uintptr_t first_;
  SpinLock lock_;
  std::unordered_map<Handle, std::shared_ptr<Object>> live_;
  std::atomic<std::uintptr_t> issued_ = 0;
};

} // namespace weft::runtime
