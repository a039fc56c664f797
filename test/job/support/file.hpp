// Files for tests. Every PE must see the same temporary folder.
#pragma once

#include "memory.hpp"

#include <filesystem>
#include <fstream>

namespace job {

// A new, empty folder for as long as this lives. Making and destroying it are collective.
class Folder {
public:
  Folder() {
    static char name[4096];
    if (me() == 0) {
      const std::string pattern = std::filesystem::temp_directory_path() / "weft-job-XXXXXX";
      std::snprintf(name, sizeof name, "%s", pattern.c_str());
      EXPECT_NE(mkdtemp(name), nullptr);
    }
    shmem_char_broadcast(SHMEM_TEAM_WORLD, name, name, sizeof name, 0);
    path_ = name;
  }
  Folder(const Folder &) = delete;
  ~Folder() {
    shmem_barrier_all();
    if (std::error_code ignored; me() == 0)
      std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string &name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

// Read without the library. A missing file is empty.
inline Bytes contents_of(const std::string &path) {
  std::error_code missing;
  const uintmax_t size = std::filesystem::file_size(path, missing);
  Bytes contents(missing ? 0 : size);
  std::ifstream(path).read(reinterpret_cast<char *>(contents.data()), std::ssize(contents));
  return contents;
}

} // namespace job
