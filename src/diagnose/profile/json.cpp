#include "diagnose/profile/json.hpp"

#include <nlohmann/json.hpp>

namespace weft::diagnose {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Amount, operations, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, by_target, by_path, by_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTally, routine, site, caller, activity, calls, bytes,
                                   round_trips, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PeTime, seconds, threads, waiting_seconds, activities,
                                   late_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intervals, log2_length, in_library, waiting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PeTally, time, traffic, sites, calls_not_in_timeline, counters,
                                   intervals)

namespace {

// Arguments and file names need not be UTF-8.
std::string text_of(const json &value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

json matrix_of(const Profile &profile, std::uint64_t Amount::*field) {
  json rows = json::array();
  for (const std::vector<Amount> &row : profile.matrix) {
    json &cells = rows.emplace_back();
    for (const Amount &cell : row)
      cells.push_back(cell.*field);
  }
  return rows;
}

json sizes_of(const Traffic &traffic) {
  json sizes = json::array();
  for (std::size_t power = 0; power < traffic.by_size.size(); ++power)
    if (traffic.by_size[power].operations > 0)
      sizes.emplace_back(traffic.by_size[power])["up_to"] = std::uint64_t{1} << power;
  return sizes;
}

} // namespace

std::vector<std::uint8_t> pack(const PeTally &tally) { return json::to_cbor(tally); }

PeTally unpack(const std::vector<std::uint8_t> &packed) {
  return json::from_cbor(packed).get<PeTally>();
}

std::string to_json(const Profile &profile, const std::vector<std::string> &advice) {
  const auto &[shared_memory, batch, native] = profile.traffic.by_path;
  json routines = profile.routines;
  for (json &routine : routines) {
    routine.erase("site");
    routine.erase("caller");
  }
  return text_of(
      {{"version", 1},
       {"command", profile.command},
       {"seconds", profile.seconds},
       {"pes", profile.pes},
       {"traffic",
        {{"pes_per_cell", pes_per_cell(static_cast<int>(profile.pes.size()))},
         {"operations", matrix_of(profile, &Amount::operations)},
         {"bytes", matrix_of(profile, &Amount::bytes)}}},
       {"paths", {{"shared_memory", shared_memory}, {"batch", batch}, {"native", native}}},
       {"sizes", sizes_of(profile.traffic)},
       {"routines", routines},
       {"sites", profile.sites},
       {"counters", profile.counters},
       {"advice", advice}});
}

std::string trace_events(int pe, const PeTally &tally, std::span<const Slice> slices) {
  const auto about_pe = [&](const char *name, const json &arguments) {
    return text_of({{"ph", "M"}, {"name", name}, {"pid", pe + 1}, {"args", arguments}});
  };
  std::string events = about_pe("process_name", {{"name", fmt::format("PE {}", pe)}}) + ",\n" +
                       about_pe("process_sort_index", {{"sort_index", pe}});

  // To Perfetto a process of 0 is the kernel, and each thread needs a number of its own in the job.
  for (const Slice &slice : slices) {
    const CallTally &site = tally.sites.at(slice.site);
    events +=
        ",\n" +
        text_of({{"ph", "X"},
                 {"name", site.routine},
                 {"cat", site.activity},
                 {"pid", pe + 1},
                 {"tid", (pe + 1) * 1000 + slice.thread},
                 {"ts", slice.start / 1e3},
                 {"dur", slice.duration / 1e3},
                 {"args", {{"site", site.site}, {"calls", slice.calls}, {"bytes", slice.bytes}}}});
  }
  return events;
}

} // namespace weft::diagnose
