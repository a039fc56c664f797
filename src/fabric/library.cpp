#include "fabric/library.hpp"

#include "base/shared_library.hpp"

#include <cstdlib>

namespace weft::fabric {
namespace {

Library load() {
  // The psm libraries would otherwise take over SIGINT, SIGSEGV and others as they load.
  setenv("IPATH_NO_BACKTRACE", "1", 0);

  // Each function's newest version suits any headers, because libfabric only appends to its
  // structures, and Weft lets it allocate them all.
  const SharedLibrary file(WEFT_LIBFABRIC_DIRECTORY, "libfabric.so.1", "libfabric1");
  Library loaded{};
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
