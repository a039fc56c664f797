#include "coarrays/mpi.hpp"

#include "job/mpi.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace weft::coarrays {
namespace {

using namespace std::string_view_literals;

bool has_started_mpi = false;

// The names that a loaded file imports and exports, in lower case, with nulls between them.
std::string symbols_of(const link_map &file) {
  ElfW(Addr) start = 0;
  std::size_t size = 0;
  for (const ElfW(Dyn) *entry = file.l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB)
      start = entry->d_un.d_ptr;
    else if (entry->d_tag == DT_STRSZ)
      size = entry->d_un.d_val;
  }
  if (start < file.l_addr) // The loader cannot relocate a section that is read-only.
    start += file.l_addr;
  std::string names(reinterpret_cast<const char *>(start), size);
  std::ranges::transform(names, names.begin(), [](unsigned char c) { return std::tolower(c); });
  return names;
}

bool has_part(const std::string &symbols, std::string_view part) {
  return symbols.find(part) != std::string::npos;
}

// A name need not follow a null, since the linker lets it share the end of a longer one.
bool names_mpi_init(const std::string &symbols) {
  constexpr std::array names{"mpi_init\0"sv, "mpi_init_\0"sv, "mpi_init_f08"sv,
                             "mpi_init_thread"sv};
  return std::ranges::any_of(names, [&](std::string_view name) { return has_part(symbols, name); });
}

bool program_leaves_mpi_to_runtime() {
  if (!job::has_mpi() || job::has_mpi_started())
    return false;
  const link_map &executable = *_r_debug.r_map;
  if (const std::string own = symbols_of(executable);
      !has_part(own, "\0mpi_"sv) || names_mpi_init(own))
    return false;
  // MPI's own libraries and its profilers are known by the names of the profiling interface.
  for (const link_map *library = executable.l_next; library; library = library->l_next)
    if (const std::string symbols = symbols_of(*library);
        names_mpi_init(symbols) && !has_part(symbols, "pmpi_"))
      return false;
  return true;
}

// By default, MPI ends the job if a routine fails.
template <class... Arguments>
void call_mpi(const char *routine, Arguments... arguments) {
  reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, routine))(arguments...);
}

} // namespace

void start_mpi_for_program() {
  has_started_mpi = program_leaves_mpi_to_runtime();
  if (has_started_mpi)
    call_mpi<int *, char ***>("MPI_Init", nullptr, nullptr);
}

void finish_mpi_for_program() {
  if (std::exchange(has_started_mpi, false) && !job::has_mpi_finished())
    call_mpi("MPI_Finalize");
}

} // namespace weft::coarrays
