#include "tools/oshinfo/site_check/hosts.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "tools/oshinfo/site_check/world.hpp"

#include <sys/utsname.h>

namespace weft::site {
namespace {

// These keep the report short on a large job.
constexpr int most_names = 4;
constexpr int most_lines = 24;

std::string host_name() {
  utsname system{};
  check_system(uname(&system), "read this host's name");
  return system.nodename;
}

} // namespace

Hosts::Hosts(bool is_virtual)
    : is_leader_(shmem_team_my_pe(SHMEM_TEAM_SHARED) == 0),
      count_(reduce(Reduce::sum, is_leader_ ? 1 : 0)) {
  shmem_team_t ring = SHMEM_TEAM_INVALID;
  const int color = count_ > 1 ? shmem_team_my_pe(SHMEM_TEAM_SHARED) : 0;
  if (shmemx_team_split_color(SHMEM_TEAM_WORLD, color, 0, nullptr, 0, &ring) != 0)
    throw Error("cannot pair the PEs: shmemx_team_split_color failed");
  const int place = shmem_team_my_pe(ring);
  const int size = shmem_team_n_pes(ring);
  target_ = shmem_team_translate_pe(ring, (place + 1) % size, SHMEM_TEAM_WORLD);
  origin_ = shmem_team_translate_pe(ring, (place + size - 1) % size, SHMEM_TEAM_WORLD);
  shmem_team_destroy(ring);

  index_ = reduce(Reduce::max, is_leader_ ? place : 0, SHMEM_TEAM_SHARED);
  name_ = is_virtual ? fmt::format("{}/{}", host_name(), index_) : host_name();
}

std::string Hosts::names_where(bool condition) const {
  bool is_unnamed = reduce(Reduce::max, condition ? 1 : 0, SHMEM_TEAM_SHARED) && is_leader_;
  const int total = reduce(Reduce::sum, is_unnamed ? 1 : 0);
  if (total == count_ && total > most_names)
    return fmt::format("all {} hosts", total);

  std::vector<std::string> names;
  while (const auto pe = first_pe_where(is_unnamed)) {
    if (names.size() == most_names)
      return fmt::format("{} and {} more", join(names, ", "), total - most_names);
    names.push_back(broadcast(name_, *pe));
    is_unnamed &= *pe != shmem_my_pe();
  }
  return join(names, ", ");
}

int Hosts::say_once(std::string_view prefix, std::vector<std::string> lines) const {
  int said = 0;
  for (; const auto pe = first_pe_where(!lines.empty()); ++said) {
    if (said == most_lines) {
      say("{}{}: more, not shown\n", prefix, names_where(!lines.empty()));
      break;
    }
    const std::string line = broadcast(lines.empty() ? "" : lines.front(), *pe);
    say("{}{}: {}\n", prefix, names_where(std::erase(lines, line) > 0), line);
  }
  return said;
}

} // namespace weft::site
