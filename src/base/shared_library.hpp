// A library that is loaded while the program runs, and stays loaded.
#pragma once

#include "base/error.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace weft {

class SharedLibrary {
public:
  SharedLibrary(std::filesystem::path path, std::string_view package)
      : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (!handle_)
      throw Error("this job needs the package {}: {}", package, dlerror());
  }

  static bool is_loaded(const char *name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); }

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
