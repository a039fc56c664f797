#include "fabric/library.hpp"

#include "base/shared_library.hpp"

#include <cstdlib>

namespace weft::fabric {
namespace {

// Providers read these as they load. A value that the user has set is kept.
constexpr struct {
  const char *name;
  const char *value;
} provider_defaults[] = {
    // The psm libraries would otherwise take over SIGINT, SIGSEGV and others, and write files.
    {"IPATH_NO_BACKTRACE", "1"},
    // rxm fills two pools of 1,024 buffers, and posts this many. Its defaults cost 85 MB for each
    // endpoint. Over TCP a whole batch still goes as one message, straight into Weft's buffer.
    {"FI_OFI_RXM_MSG_RX_SIZE", "128"},
    {"FI_OFI_RXM_BUFFER_SIZE", "4096"},
    {"FI_OFI_RXM_EAGER_LIMIT", "16384"},
    // In microseconds. A first message to a PE would otherwise wait 10 ms for its connection.
    {"FI_OFI_RXM_CM_PROGRESS_INTERVAL", "500"},
};

Library load() {
  for (const auto &[name, value] : provider_defaults)
    setenv(name, value, 0);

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

void name_job_for_providers(std::string_view job) {
  const auto half = [&](int which) {
    return std::hash<std::string>{}(fmt::format("{}{}", which, job));
  };
  std::string uuid = fmt::format("{:016x}{:016x}", half(0), half(1));
  setenv("FI_OPX_UUID", uuid.c_str(), 0);
  for (const int dash : {8, 13, 18, 23})
    uuid.insert(uuid.begin() + dash, '-');
  setenv("FI_PSM3_UUID", uuid.c_str(), 0);
}

void limit_peers_for_providers(std::size_t endpoints) {
  if (constexpr std::size_t by_default = 1024; endpoints < by_default)
    setenv("FI_UNIVERSE_SIZE", std::to_string(endpoints).c_str(), 0);
}

const Library &library() {
  static const Library loaded = load();
  return loaded;
}

} // namespace weft::fabric
