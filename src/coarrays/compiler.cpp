#include "coarrays/compiler.hpp"

#include <link.h>

#include <fstream>
#include <string>

namespace weft::coarrays {
namespace {

template <class T>
T read_at(std::ifstream &file, std::size_t offset) {
  T value{};
  file.seekg(offset).read(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

// The section .comment has a string such as "GCC: (Debian 12.2.0-14) 12.2.0" for each compiler that
// has had a part in the executable. Those of the C library's start files may be older.
int newest_gcc_of_executable() {
  std::ifstream file("/proc/self/exe", std::ios::binary);
  const auto header = read_at<ElfW(Ehdr)>(file, 0);
  int newest = 0;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = read_at<ElfW(Shdr)>(file, header.e_shoff + index * header.e_shentsize);
    if (section.sh_type != SHT_PROGBITS || section.sh_flags != (SHF_MERGE | SHF_STRINGS) ||
        section.sh_size > 4096)
      continue;
    file.seekg(section.sh_offset);
    for (std::string text; std::cmp_less(+file.tellg(), section.sh_offset + section.sh_size) &&
                           std::getline(file, text, '\0');)
      if (const std::size_t end = text.find(") "); text.starts_with("GCC: (") && end != text.npos)
        newest = std::max(newest, std::atoi(&text[end + 2]));
  }
  return newest;
}

} // namespace

int gfortran_version() {
  static const int version = newest_gcc_of_executable();
  return version;
}

} // namespace weft::coarrays
