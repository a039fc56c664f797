// This PE's account against ulimit -l.
//
// rxm pins pools of buffers as it needs them, and where the limit refuses one it retries for ever
// without a word. So room for its pools is set aside first, and Weft's own registrations never
// take it.
#pragma once

#include "base/error.hpp"

#include <atomic>
#include <memory>
#include <optional>

namespace weft::fabric {

class LockedMemory {
public:
  // Gives its bytes back when it is destroyed.
  struct Refund {
    std::size_t bytes;
    void operator()(LockedMemory *account) const { account->used_ -= bytes; }
  };
  using Charge = std::unique_ptr<LockedMemory, Refund>;

  // Raises the soft limit to the hard one.
  LockedMemory();

  // Nothing if it is unlimited.
  std::optional<std::size_t> limit() const { return limit_; }

  // From here on, charge() keeps to the limit. Root, for one, is not held to it.
  void enforce() { is_enforced_ = true; }
  bool is_enforced() const { return is_enforced_; }

  // Throws a shortage() unless that leaves `kept_free` bytes.
  Charge charge(std::string_view action, std::size_t bytes, std::size_t kept_free);

  // Says that an action needs so many bytes beyond those in use, and what the limit is.
  Error shortage(std::string_view action, std::size_t bytes) const;

private:
  std::optional<std::size_t> limit_;
  bool is_enforced_ = false;
  std::atomic<std::size_t> used_ = 0;
};

} // namespace weft::fabric
