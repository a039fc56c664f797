#include "fabric/ofi/locked_memory.hpp"

#include "base/text.hpp"

#include <sys/resource.h>

namespace weft::fabric {

LockedMemory::LockedMemory() {
  rlimit limits{};
  getrlimit(RLIMIT_MEMLOCK, &limits);
  limits.rlim_cur = limits.rlim_max;
  setrlimit(RLIMIT_MEMLOCK, &limits);
  if (limits.rlim_max != RLIM_INFINITY)
    limit_ = limits.rlim_max;
}

LockedMemory::Charge LockedMemory::charge(std::string_view action, std::size_t bytes,
                                          std::size_t kept_free) {
  const std::size_t total = used_ += bytes;
  Charge charged(this, {bytes});
  if (is_enforced_ && total + kept_free > limit_)
    throw shortage(action, kept_free);
  return charged;
}

Error LockedMemory::shortage(std::string_view action, std::size_t bytes) const {
  return Error("cannot {}: the PE would need about {} of locked memory, and ulimit -l is {}",
               action, format_size(used_ + bytes), limit_ ? format_size(*limit_) : "unlimited");
}

} // namespace weft::fabric
