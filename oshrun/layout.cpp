#include "layout.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>

namespace weft::oshrun {
namespace {

bool is_this_machine(const Layout::Share &share) {
  char buffer[HOST_NAME_MAX + 1] = {};
  check_system(gethostname(buffer, HOST_NAME_MAX), "read this host's name");
  const std::string own = lowercase(buffer);
  const std::string name = lowercase(share.host);
  return name == "localhost" || name == "127.0.0.1" || name == own ||
         name == own.substr(0, own.find('.'));
}

// The size of a job that gives each host at most --ppn PEs.
int pes_by_ppn(std::optional<int> asked, int per_host, long hosts) {
  const long room = per_host * hosts;
  if (asked && *asked > room)
    throw Error("-np is {}, but --ppn {} on {} host{} has room for {}", *asked, per_host, hosts,
                hosts == 1 ? "" : "s", room);
  if (!asked && room > INT_MAX)
    throw Error("--ppn {} on {} hosts makes too many PEs", per_host, hosts);
  return asked.value_or(static_cast<int>(room));
}

// Fills each host's slots in turn, then spreads the rest evenly as far as max_slots allows.
std::vector<Layout::Share> share_out(int pes, const std::vector<Host> &hosts,
                                     std::optional<int> per_host) {
  std::vector<Layout::Share> shares;
  int left = pes;
  const auto give = [&](std::size_t i, int wanted) {
    const int limit = std::min(hosts[i].max_slots.value_or(pes), per_host.value_or(pes));
    const int given = std::min({wanted, left, limit - shares[i].pes});
    shares[i].pes += given;
    left -= given;
  };

  for (std::size_t i = 0; i < hosts.size(); ++i) {
    shares.push_back({hosts[i].name, 0});
    give(i, per_host.value_or(hosts[i].slots));
  }
  while (left > 0) {
    const int before = left;
    for (std::size_t i = 0; i < hosts.size(); ++i)
      give(i, std::max(before / static_cast<int>(hosts.size()), 1));
    if (left == before)
      throw Error("the job has {} PEs, but the hosts' max_slots allow {}", pes, pes - left);
  }
  std::erase_if(shares, [](const Layout::Share &share) { return share.pes == 0; });
  return shares;
}

Layout on_named_hosts(const Options &options) {
  int slots = 0;
  for (const Host &host : options.hosts)
    slots += host.slots;
  const int pes = options.pes_per_host
                      ? pes_by_ppn(options.pes, *options.pes_per_host, std::ssize(options.hosts))
                      : options.pes.value_or(slots);
  const auto shares = share_out(pes, options.hosts, options.pes_per_host);
  return {pes, shares, std::ranges::all_of(shares, is_this_machine)};
}

Layout on_unnamed_hosts(const Options &options, int hosts) {
  Layout layout{options.pes, {}, hosts == 1};
  if (options.pes_per_host)
    layout.pes = pes_by_ppn(options.pes, *options.pes_per_host, hosts);
  else if (layout.is_local)
    layout.pes = options.pes.value_or(1);
  return layout;
}

} // namespace

Layout lay_out(const Options &options, const std::optional<Allocation> &allocation) {
  Layout layout = options.hosts.empty()
                      ? on_unnamed_hosts(options, allocation ? allocation->nodes : 1)
                      : on_named_hosts(options);
  if (options.virtual_hosts && layout.pes && *options.virtual_hosts > *layout.pes)
    throw Error("--virtual-hosts is {}, but every host needs a PE and -np is {}",
                *options.virtual_hosts, *layout.pes);
  return layout;
}

} // namespace weft::oshrun
