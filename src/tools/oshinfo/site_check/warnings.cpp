#include "tools/oshinfo/site_check/warnings.hpp"

#include "base/text.hpp"
#include "job/nics.hpp"
#include "tools/oshinfo/site_check/world.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace weft::site {
namespace {

struct Warnings {
  void add(std::string_view finding, std::string_view cure) {
    lines.push_back(fmt::format("{}\n      {}", finding, cure));
  }
  std::vector<std::string> lines;
};

rlim_t soft_limit(int resource) {
  rlimit limit{};
  check_system(getrlimit(resource, &limit), "read a resource limit");
  return limit.rlim_cur;
}

void check_limits(Warnings &warnings, const api::Inspection &library, bool has_nic) {
  const rlim_t locked = soft_limit(RLIMIT_MEMLOCK);
  if (locked != RLIM_INFINITY && (has_nic || (library.fabric && library.fabric->pins)))
    warnings.add(
        fmt::format("ulimit -l is {}, but RDMA pins the whole symmetric heap", format_size(locked)),
        "Set memlock to unlimited in /etc/security/limits.conf, and LimitMEMLOCK=infinity "
        "for slurmd.");

  // shmem_init has raised the soft limit as far as it needs, if the hard limit let it.
  constexpr rlim_t for_the_program = 256, for_each_pe = 3;
  const rlim_t needed = for_the_program + for_each_pe * shmem_n_pes();
  if (const rlim_t files = soft_limit(RLIMIT_NOFILE); files < needed)
    warnings.add(fmt::format("ulimit -n is {}, but a job of this size may need {}", files, needed),
                 "Raise nofile in /etc/security/limits.conf, and LimitNOFILE for slurmd.");

  if (library.pes_per_processor > 1)
    warnings.add("there are more PEs than processors, so the speeds are low",
                 "Start fewer PEs on each host, or check the job's binding and CPU quota.");
}

void check_memory(Warnings &warnings, const Buffers &buffers) {
  const std::string largest = format_size(round_down(buffers.largest_transfer(), 1_KiB));
  if (!buffers.has_full_heap())
    warnings.add(fmt::format("3 MiB of symmetric heap do not fit, so the checks {}stop at {}",
                             buffers.remote().size() > 1 ? "" : "leave out the heap and ", largest),
                 "Raise ulimit -l on every host, or SHMEM_SYMMETRIC_SIZE if it is set.");
}

void check_network(Warnings &warnings, const fabric::Summary &fabric, const Variables &variables,
                   const std::vector<job::Nic> &nics) {
  for (const std::string &failure : fabric.passed_over)
    warnings.add(
        fmt::format("a better provider failed and was passed over: {}", failure),
        "Check ulimit -l and the NIC's driver. FI_LOG_LEVEL=warn gives libfabric's reason.");

  for (const job::Nic &nic : nics)
    // A spare port often has no cable, which is no fault while the job runs on another.
    if (nic.is_down && (fabric.uses_sockets || fabric.nic == nic.name))
      warnings.add(fmt::format("the NIC {} has no active port", nic.name),
                   "Check its cable, the switch and the subnet manager.");
    else if (fabric.uses_sockets)
      warnings.add(fmt::format("the job runs over TCP, although there is the NIC {}", nic.name),
                   "Check that fi_info lists the NIC, that its interface has an IP address, and "
                   "that SHMEM_OFI_PROVIDER and SHMEM_OFI_DOMAIN allow it.");

  if (const auto filter = variables.find("FI_PROVIDER");
      filter != variables.end() && fabric.uses_sockets)
    warnings.add(fmt::format("FI_PROVIDER={} hides providers from Weft", filter->second),
                 "Unset it. SHMEM_OFI_PROVIDER chooses a provider for Weft alone.");
}

void check_settings(Warnings &warnings) {
  for (const std::string &hint : misspelt_settings())
    warnings.add(hint, "Correct the name: as it is, it has no effect.");

  const Settings settings = Settings::from_environment();
  const auto has_value = [](const char *name, std::initializer_list<std::string_view> values) {
    return std::ranges::count(values, lowercase(environment_variable(name).value_or(""))) > 0;
  };
  const std::pair<bool, const char *> costly[] = {
      {settings.aggregation == Aggregation::off, "SHMEM_AGGREGATE=off lowers the message rate"},
      {settings.check, "SHMEM_CHECK slows every operation"},
      {!settings.profile.empty(), "SHMEM_PROFILE slows every operation"},
      {!settings.trace.empty(), "SHMEM_TRACE slows every operation"},
      {settings.transport == TransportChoice::ofi, "SHMEM_TRANSPORT=ofi turns shared memory off"},
      {has_value("FI_LOG_LEVEL", {"debug", "trace", "info"}), "FI_LOG_LEVEL slows libfabric"},
      {has_value("FI_MR_CACHE_MAX_COUNT", {"0"}),
       "FI_MR_CACHE_MAX_COUNT=0 turns libfabric's registration cache off"}};
  for (const auto &[is_set, finding] : costly)
    if (is_set)
      warnings.add(finding, "Unset it to measure what programs get by default.");
}

// Collective. A setting that PE 0 lacks is found by the PEs that have it.
void compare_with_first_pe(Warnings &warnings, const Hosts &hosts, const api::Inspection &library,
                           const Variables &variables) {
  const std::string first = broadcast(hosts.name(), 0);
  const auto compare = [&](std::string_view what, const std::string &own, const std::string &theirs,
                           std::string_view cure) {
    if (own != theirs)
      warnings.add(fmt::format("{} is {}, but {} on {}", what, own, theirs, first), cure);
  };

  constexpr const char *install = "Install the same version on every host.";
  compare("Weft", PACKAGE_VERSION, broadcast(PACKAGE_VERSION, 0), install);
  const std::string version = library.fabric ? library.fabric->version : "not used";
  compare("libfabric", version, broadcast(version, 0), install);

  std::map<std::string, std::pair<std::string, std::string>> values; // This PE's, and PE 0's.
  const auto both = [&](const std::string &name) -> auto & {
    return values.try_emplace(name, "unset", "unset").first->second;
  };
  std::string listing;
  for (const auto &[name, value] : variables) {
    both(name).first = '"' + value + '"';
    listing += fmt::format("{}=\"{}\"{}", name, value, '\0');
  }
  for (const std::string &entry : split(broadcast(listing, 0), '\0'))
    both(entry.substr(0, entry.find('='))).second = entry.substr(entry.find('=') + 1);
  for (const auto &[name, value] : values)
    compare(name, value.first, value.second,
            "Set it where oshrun runs, which passes it to every host, and not in login scripts.");
}

} // namespace

Variables read_variables() {
  Variables variables;
  for (char **entry = environ; *entry; ++entry)
    if (const std::string_view text = *entry;
        text.starts_with("SHMEM_") || text.starts_with("SMA_") || text.starts_with("FI_"))
      variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  return variables;
}

int warn(const Hosts &hosts, const api::Inspection &library, const Variables &variables,
         const Buffers &buffers) {
  Warnings warnings;
  const std::vector<job::Nic> nics = job::find_nics();
  if (library.fabric)
    check_network(warnings, *library.fabric, variables, nics);
  check_limits(warnings, library, !nics.empty());
  check_memory(warnings, buffers);
  check_settings(warnings);
  compare_with_first_pe(warnings, hosts, library, variables);

  if (first_pe_where(!warnings.lines.empty()))
    say("\nWarnings:\n");
  return hosts.say_once("  ", std::move(warnings.lines));
}

} // namespace weft::site
