// The locks that this PE holds, and where it took them.
#pragma once

#include "diagnose/objects.hpp"

#include <mutex>

namespace weft::diagnose {

class HeldLocks {
public:
  explicit HeldLocks(const Objects &objects) : objects_(objects) {}

  // `size` is that of the lock's variable. The first and the last fail if the call is wrong.
  void before_taking(Routine routine, const volatile void *lock, std::size_t size) const;
  void note_taken(const volatile void *lock, std::size_t size);
  void before_clearing(Routine routine, const volatile void *lock, std::size_t size);

  // A line for each.
  std::string describe() const;

private:
  struct Held {
    std::size_t size;
    Site taken;
  };

  const Objects &objects_;
  mutable std::mutex guard_;
  std::map<const volatile void *, Held> held_;
};

} // namespace weft::diagnose
