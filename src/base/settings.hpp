// The settings. Each is a row of the table in settings.cpp, which feeds the parser, oshinfo and
// SHMEM_INFO.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

enum class TransportChoice { automatic, ofi };
enum class AtomicsMode { automatic, software, nic };
enum class Aggregation { automatic, on, off };
enum class SizeCheck { none, abort, truncate };

struct Settings {
  static constexpr std::size_t most_direct_connections = 512;

  bool print_version = false;
  bool print_info = false;
  bool debug = false;
  bool print_counters = false;
  std::optional<std::size_t> symmetric_size;
  bool huge_pages = false;
  TransportChoice transport = TransportChoice::automatic;
  std::vector<std::string> ofi_providers;
  std::vector<std::string> ofi_domains;
  AtomicsMode ofi_atomics = AtomicsMode::automatic;
  Aggregation aggregation = Aggregation::automatic;
  bool aggregates_by_host = true;
  std::size_t largest_batched = 512; // On a NIC.
  std::chrono::microseconds hold_per_batch{50};
  std::optional<std::size_t> rendezvous_above; // Between hosts.
  std::optional<std::size_t> direct_connections;
  bool datagrams = true;
  std::size_t unexpected_limit = std::size_t{128} << 20;
  std::optional<std::size_t> backlog_limit;
  std::vector<std::string> collectives;
  SizeCheck alltoallv_check = SizeCheck::none;
  int virtual_hosts = 1;
  std::chrono::seconds peer_timeout{60};
  bool check = false;
  std::optional<int> check_seed;
  std::optional<bool> check_races;
  std::vector<std::string> check_ignore;
  bool check_warnings = true;
  std::string profile; // These two are file names, or empty.
  std::string trace;

  bool records() const { return !profile.empty() || !trace.empty(); }

  // Throws an Error that names the variable, its value and the valid ones.
  static Settings from_environment();
};

// Each setting's name, present value and meaning, as text for people.
std::string describe_settings();

// A hint for each SHMEM_ variable that is no setting, but is spelt nearly as one.
std::vector<std::string> misspelt_settings();

// A variable that a launcher or another library defines. Blank counts as unset.
std::optional<std::string_view> environment_variable(const char *name);

} // namespace weft
