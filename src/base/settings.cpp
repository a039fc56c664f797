#include "base/settings.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

namespace weft {
namespace {

template <class T>
T one_of(std::string_view text, std::initializer_list<std::pair<const char *, T>> choices) {
  std::vector<std::string> names;
  for (const auto &[name, value] : choices) {
    if (lowercase(text) == name)
      return value;
    names.emplace_back(name);
  }
  throw Error("one of {}", join(names, ", "));
}

bool on_or_off(std::string_view text) {
  return one_of<bool>(text, {{"1", true},
                             {"on", true},
                             {"yes", true},
                             {"true", true},
                             {"0", false},
                             {"off", false},
                             {"no", false},
                             {"false", false}});
}

// People also set a file's variable as if it were a switch.
std::string_view file_or_off(std::string_view text) {
  const auto is_among = [word = lowercase(text)](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"1", "on", "yes", "true"}))
    throw Error("the name of a file to write, or off");
  return is_among({"0", "off", "no", "false"}) ? "" : text;
}

std::size_t size(std::string_view text) {
  if (const auto bytes = parse_size(text))
    return *bytes;
  throw Error("a size, such as 4096, 512M or 1.5G");
}

std::size_t size_within(std::size_t least_kib, std::size_t most_kib, std::string_view text) {
  if (const auto bytes = parse_size(text);
      bytes && *bytes >= least_kib << 10 && *bytes <= most_kib << 10)
    return *bytes;
  throw Error("a size from {}K to {}K", least_kib, most_kib);
}

int at_least(int least, std::string_view text) {
  if (const auto value = parse_integer(text); value && *value >= least)
    return *value;
  throw Error("a whole number from {} up", least);
}

std::size_t at_most(std::size_t most, std::string_view text) {
  if (const auto value = parse_integer(text); value && *value >= 0 && std::size_t(*value) <= most)
    return *value;
  throw Error("a whole number from 0 to {}", most);
}

std::chrono::seconds up_to_a_day(std::string_view text) {
  constexpr int day = 24 * 60 * 60;
  if (const auto value = parse_integer(text); value && *value >= 0 && *value <= day)
    return std::chrono::seconds(*value);
  throw Error("a whole number of seconds from 0 to {}", day);
}

struct Setting {
  const char *name;
  const char *old_name = nullptr;
  const char *when_unset;
  const char *help;
  bool blank_is_set = false;
  void (*parse)(Settings &, std::string_view); // Throws what the value should have been.
};

using Text = std::string_view;

constexpr Setting table[] = {
    {.name = "SHMEM_SYMMETRIC_SIZE",
     .old_name = "SMA_SYMMETRIC_SIZE",
     .when_unset = "a share of the host's memory, at least 2 GiB",
     .help = "The most that each PE can allocate, such as 512M or 1.5G.",
     .parse = [](Settings &s, Text text) { s.symmetric_size = size(text); }},
    {.name = "SHMEM_HUGE_PAGES",
     .when_unset = "auto",
     .help = "on: commit large blocks on huge pages as they are allocated. off or auto: leave the "
             "size of pages to the kernel.",
     .parse =
         [](Settings &s, Text text) {
           s.huge_pages = one_of<bool>(text, {{"auto", false}, {"on", true}, {"off", false}});
         }},
    {.name = "SHMEM_TRANSPORT",
     .when_unset = "auto",
     .help = "auto: shared memory within a host. ofi: libfabric to every other PE.",
     .parse =
         [](Settings &s, Text text) {
           s.transport = one_of<TransportChoice>(
               text, {{"auto", TransportChoice::automatic}, {"ofi", TransportChoice::ofi}});
         }},
    {.name = "SHMEM_VIRTUAL_HOSTS",
     .when_unset = "1",
     .help = "Treat each host's PEs as this many hosts, joined by libfabric.",
     .parse = [](Settings &s, Text text) { s.virtual_hosts = at_least(1, text); }},
    {.name = "SHMEM_OFI_PROVIDER",
     .when_unset = "the best that works",
     .help = "libfabric providers to try, in order, separated by commas. Wildcards work.",
     .parse = [](Settings &s, Text text) { s.ofi_providers = split(text, ','); }},
    {.name = "SHMEM_OFI_DOMAIN",
     .when_unset = "the best that works",
     .help = "libfabric domains (interfaces or NICs) to try, in order, separated by commas. "
             "Wildcards work.",
     .parse = [](Settings &s, Text text) { s.ofi_domains = split(text, ','); }},
    {.name = "SHMEM_OFI_ATOMICS",
     .when_unset = "auto",
     .help = "auto: the provider's atomics where it uses the CPU's. software: the target PE's. "
             "nic: the NIC's alone, on this host too.",
     .parse =
         [](Settings &s, Text text) {
           s.ofi_atomics = one_of<AtomicsMode>(text, {{"auto", AtomicsMode::automatic},
                                                      {"software", AtomicsMode::software},
                                                      {"nic", AtomicsMode::nic}});
         }},
    {.name = "SHMEM_AGGREGATE",
     .when_unset = "auto",
     .help =
         "Pack small operations to other hosts into batches: on, off, or auto (always over TCP; "
         "on a NIC, all but a lone put or get).",
     .parse =
         [](Settings &s, Text text) {
           s.aggregation = one_of<Aggregation>(text, {{"auto", Aggregation::automatic},
                                                      {"on", Aggregation::on},
                                                      {"off", Aggregation::off}});
         }},
    {.name = "SHMEM_AGGREGATE_BY",
     .when_unset = "host",
     .help = "host: one PE of each host relays scattered operations, and all traffic that exceeds "
             "SHMEM_DIRECT_CONNECTIONS. pe: nothing is relayed, so a stopped PE delays no other.",
     .parse =
         [](Settings &s, Text text) {
           s.aggregates_by_host = one_of<bool>(text, {{"host", true}, {"pe", false}});
         }},
    {.name = "SHMEM_AGGREGATE_SIZE",
     .when_unset = "512",
     .help = "On a NIC, the largest put, get or strided block that SHMEM_AGGREGATE=auto may batch.",
     .parse = [](Settings &s, Text text) { s.largest_batched = size_within(0, 8, text); }},
    {.name = "SHMEM_AGGREGATE_HOLD",
     .when_unset = "50",
     .help = "A batch that is held for more operations waits at most so many microseconds for each "
             "batch that is filling, and for four more.",
     .parse =
         [](Settings &s, Text text) {
           s.hold_per_batch = std::chrono::microseconds(at_most(10000, text));
         }},
    {.name = "SHMEM_RENDEZVOUS_SIZE",
     .when_unset = "what three messages carry, and at least 48K",
     .help = "A collective's or a message's symmetric data above this size is read by its receiver "
             "on another host, and not sent in pieces.",
     .parse = [](Settings &s, Text text) { s.rendezvous_above = size_within(2, 1024, text); }},
    {.name = "SHMEM_DIRECT_CONNECTIONS",
     .when_unset = "12 over TCP, 12 to 64 on verbs, and no limit on other NICs",
     .help =
         "How many PEs of other hosts a PE may connect to, beside one on each host. Its traffic "
         "for the rest is relayed.",
     .parse =
         [](Settings &s, Text text) {
           s.direct_connections = at_most(Settings::most_direct_connections, text);
         }},
    {.name = "SHMEM_DATAGRAMS",
     .when_unset = "on",
     .help = "Over TCP, try small messages as UDP datagrams first, which is quicker: on or off. "
             "Any that is lost is sent again by TCP.",
     .parse =
         [](Settings &s, Text text) {
           s.datagrams = one_of<bool>(text, {{"on", true}, {"off", false}});
         }},
    {.name = "SHMEM_UNEXPECTED_LIMIT",
     .when_unset = "128M",
     .help =
         "The most memory that a waiting PE gives to messages, notices and calls that it has not "
         "yet received, beyond 1 MiB from each sender.",
     .parse = [](Settings &s, Text text) { s.unexpected_limit = size(text); }},
    {.name = "SHMEM_BACKLOG_LIMIT",
     .when_unset = "what the host can spare",
     .help = "The most memory that a PE gives to calls that its handlers have made, and for which "
             "their targets have no room.",
     .parse = [](Settings &s, Text text) { s.backlog_limit = size(text); }},
    {.name = "SHMEM_PEER_TIMEOUT",
     .when_unset = "60",
     .help = "End the job when another host has not answered for this many seconds. 0: never.",
     .parse = [](Settings &s, Text text) { s.peer_timeout = up_to_a_day(text); }},
    {.name = "SHMEM_ALLTOALLV_TSIZE_CHK",
     .when_unset = "none",
     .help =
         "What shmemx_alltoallv does with more data than the target's stated sizes allow: none, "
         "abort or trunc.",
     .parse =
         [](Settings &s, Text text) {
           s.alltoallv_check = one_of<SizeCheck>(text, {{"none", SizeCheck::none},
                                                        {"abort", SizeCheck::abort},
                                                        {"trunc", SizeCheck::truncate}});
         }},
    {.name = "SHMEM_COLLECTIVES",
     .when_unset = "chosen by size and shape",
     .help = "Algorithms to use at any size, such as reduce=scatter-gather,alltoall=bruck.",
     .parse = [](Settings &s, Text text) { s.collectives = split(text, ','); }},
    {.name = "SHMEM_CHECK",
     .when_unset = "0",
     .help = "With 1, look for bugs in the program, and be as unforgiving as a network.",
     .parse = [](Settings &s, Text text) { s.check = on_or_off(text); }},
    {.name = "SHMEM_CHECK_SEED",
     .when_unset = "a new one for each job",
     .help = "The number from which SHMEM_CHECK draws its delays.",
     .parse = [](Settings &s, Text text) { s.check_seed = at_least(0, text); }},
    {.name = "SHMEM_CHECK_RACES",
     .when_unset = "auto",
     .help = "Whether SHMEM_CHECK reports data races: on, off, or auto, which does unless the "
             "program also uses MPI.",
     .parse =
         [](Settings &s, Text text) {
           if (lowercase(text) != "auto")
             s.check_races = on_or_off(text);
         }},
    {.name = "SHMEM_CHECK_IGNORE",
     .when_unset = "none",
     .help = "Races not to report: variables, functions, files or FILE:LINE, separated by commas. "
             "Wildcards work.",
     .parse = [](Settings &s, Text text) { s.check_ignore = split(text, ','); }},
    {.name = "SHMEM_CHECK_WARNINGS",
     .when_unset = "on",
     .help = "Whether SHMEM_CHECK prints portability warnings: on or off.",
     .parse = [](Settings &s, Text text) { s.check_warnings = on_or_off(text); }},
    {.name = "SHMEM_PROFILE",
     .when_unset = "off",
     .help = "Write a profile to this HTML file, and its data beside it as JSON.",
     .parse = [](Settings &s, Text text) { s.profile = file_or_off(text); }},
    {.name = "SHMEM_TRACE",
     .when_unset = "off",
     .help = "Write a timeline for Perfetto to this file.",
     .parse = [](Settings &s, Text text) { s.trace = file_or_off(text); }},
    {.name = "SHMEM_COUNTERS",
     .when_unset = "off",
     .help =
         "Whether each PE prints its counts of connections, batches, resends and stalls when it "
         "finalizes: on or off.",
     .parse = [](Settings &s, Text text) { s.print_counters = on_or_off(text); }},
    {.name = "SHMEM_VERSION",
     .old_name = "SMA_VERSION",
     .when_unset = "off",
     .help = "With any value, print the library's version at start-up.",
     .blank_is_set = true,
     .parse = [](Settings &s, Text) { s.print_version = true; }},
    {.name = "SHMEM_INFO",
     .old_name = "SMA_INFO",
     .when_unset = "off",
     .help = "With any value, print these settings at start-up.",
     .blank_is_set = true,
     .parse = [](Settings &s, Text) { s.print_info = true; }},
    {.name = "SHMEM_DEBUG",
     .old_name = "SMA_DEBUG",
     .when_unset = "off",
     .help = "With any value, each PE prints what it chose at start-up.",
     .blank_is_set = true,
     .parse = [](Settings &s, Text) { s.debug = true; }},
};

struct Given {
  const char *name;
  Text value;
};

std::optional<Given> given(const Setting &setting) {
  for (const char *name : {setting.name, setting.old_name})
    if (const char *value = name ? std::getenv(name) : nullptr)
      if (setting.blank_is_set || !trim(value).empty())
        return Given{name, trim(value)};
  return std::nullopt;
}

} // namespace

Settings Settings::from_environment() {
  Settings settings;
  for (const Setting &setting : table) {
    const auto input = given(setting);
    try {
      if (input)
        setting.parse(settings, input->value);
    } catch (const Error &expected) {
      throw Error("{} is \"{}\", but must be {}", input->name, input->value, expected.what());
    }
  }
  return settings;
}

std::string describe_settings() {
  std::string text;
  for (const Setting &setting : table) {
    if (const auto input = given(setting))
      text += fmt::format("  {}={}\n", input->name, input->value);
    else
      text += fmt::format("  {} (unset: {})\n", setting.name, setting.when_unset);
    text += fmt::format("      {}\n", setting.help);
  }
  return text;
}

std::vector<std::string> misspelt_settings() {
  // Names that are far from all of ours belong to other implementations, and are left alone.
  constexpr std::size_t most_slips = 2;
  std::vector<std::string> hints;
  for (const Text entry : environment_entries()) {
    const Text name = entry.substr(0, entry.find('='));
    if (!lowercase(name).starts_with("shmem_"))
      continue;
    const auto distance = [&](const Setting &setting) {
      return edit_distance(lowercase(name), lowercase(setting.name));
    };
    const Setting &nearest = *std::ranges::min_element(table, {}, distance);
    if (name != nearest.name && distance(nearest) <= most_slips)
      hints.push_back(fmt::format("{} is not a setting; did you mean {}?", name, nearest.name));
  }
  return hints;
}

std::optional<std::string_view> environment_variable(const char *name) {
  const char *value = std::getenv(name);
  if (!value || trim(value).empty())
    return std::nullopt;
  return trim(value);
}

} // namespace weft
