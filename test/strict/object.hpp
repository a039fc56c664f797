// Joins C++ classes to libfabric's tables of function pointers. An entry that Weft has no use for
// is left null.
#pragma once

#include "model.hpp"
#include "quirks.hpp"

#include <rdma/fi_errno.h>

#include <mutex>
#include <vector>

namespace strict {

// Held in every call into the provider.
inline std::mutex provider_lock;

template <class Class>
Class &as(void *handle) {
  return static_cast<Class &>(*static_cast<typename Class::Handle *>(handle));
}

template <auto Method>
struct Entry;

// Entry<&Class::method>::call is that method as a C function of a handle.
template <class Class, class Result, class... Arguments, Result (Class::*Method)(Arguments...)>
struct Entry<Method> {
  template <class Handle>
  static Result call(Handle *handle, Arguments... arguments) {
    require(!table_is_moving, "a thread called in while another was moving a table");
    const std::lock_guard guard(provider_lock);
    return (as<Class>(handle).*Method)(arguments...);
  }
};

// An object may be closed only after all that were opened from it or bound to it.
class Lifetime {
public:
  Lifetime() = default;
  Lifetime(const Lifetime &) = delete;
  ~Lifetime() {
    require(dependants_ == 0, "an object was closed before another that depends on it");
    for (Lifetime *needed : needed_)
      --needed->dependants_;
  }

  void depend_on(Lifetime &needed) {
    ++needed.dependants_;
    needed_.push_back(&needed);
  }

private:
  int dependants_ = 0;
  std::vector<Lifetime *> needed_;
};

template <class Class, class Fid>
struct Object : Fid, Lifetime {
  using Handle = Fid;

  explicit Object(std::size_t kind) : Fid{} {
    common_.size = sizeof common_;
    common_.close = [](struct fid *handle) {
      const std::lock_guard guard(provider_lock);
      delete &as<Class>(handle);
      return 0;
    };
    this->fid = {kind, nullptr, &common_};
  }

protected:
  fi_ops common_{};
};

} // namespace strict
