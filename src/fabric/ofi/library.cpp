#include "fabric/ofi/library.hpp"

#include "base/environment.hpp"
#include "base/settings.hpp"
#include "base/shared_library.hpp"

namespace weft::fabric {
namespace {

constexpr const char *file_name = "libfabric.so.1";

// An MPI may load libfabric at any time. LD_PRELOAD only chooses which copy Weft gets.
bool has_other_users() {
  const bool is_preloaded =
      environment_variable("LD_PRELOAD").value_or("").find("libfabric") != std::string::npos;
  return dlsym(RTLD_DEFAULT, "MPI_Init") ||
         (!is_preloaded && dlopen(file_name, RTLD_LAZY | RTLD_NOLOAD));
}

Library load() {
  // The psm libraries would otherwise take over SIGINT, SIGSEGV and others as they load.
  static const std::string &no_handlers = *new std::string("IPATH_NO_BACKTRACE=1");
  const EnvironmentOverlay for_psm({&no_handlers, 1});

  // Each function's newest version suits any headers, because libfabric only appends to its
  // structures, and Weft lets it allocate them all.
  Library loaded{};
  loaded.has_other_users = has_other_users();
  const SharedLibrary file(WEFT_LIBFABRIC_DIRECTORY, file_name, "libfabric1");
  file.find(loaded.version, "fi_version");
  file.find(loaded.getinfo, "fi_getinfo");
  file.find(loaded.dupinfo, "fi_dupinfo");
  file.find(loaded.freeinfo, "fi_freeinfo");
  file.find(loaded.open_fabric, "fi_fabric");
  file.find(loaded.strerror, "fi_strerror");
  return loaded;
}

} // namespace

const Library &library() {
  static const Library loaded = load();
  return loaded;
}

} // namespace weft::fabric
