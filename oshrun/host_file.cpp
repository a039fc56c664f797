#include "host_file.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <sys/mman.h>

#include <filesystem>

namespace weft::oshrun {

std::string HostFile::write(const Words &lines) {
  std::string name;
  if (must_stay_) {
    name = absolute(std::filesystem::temp_directory_path()) / "oshrun-hosts-XXXXXX";
    file_ = Descriptor(check_system(mkstemp(name.data()), "create " + name));
  } else {
    file_ = Descriptor(check_system(memfd_create("hosts", MFD_CLOEXEC), "create a file in memory"));
    name = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
  }
  check_system(dprintf(file_.get(), "%s\n", join(lines, "\n").c_str()), "write " + name);
  return name;
}

} // namespace weft::oshrun
