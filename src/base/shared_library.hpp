// A library that is loaded while the program runs, and stays loaded.
#pragma once

#include "base/error.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace weft {

class SharedLibrary {
public:
  // A copy that the process already has, from MPI or LD_PRELOAD, wins over the one in `folder`.
  SharedLibrary(const std::filesystem::path &folder, const char *name, std::string_view package)
      : path_(dlopen(name, RTLD_LAZY | RTLD_NOLOAD) ? name : folder / name),
        handle_(dlopen(path_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (!handle_)
      throw Error("this job needs the package {}: {}", package, dlerror());
  }

  // Finds a function's newest version.
  template <class Function>
  void find(Function *&function, const char *name) const {
    function = reinterpret_cast<Function *>(dlsym(handle_, name));
    if (!function)
      throw Error("{} has no {}", path_.string(), name);
  }

private:
  std::filesystem::path path_;
  void *handle_;
};

} // namespace weft
