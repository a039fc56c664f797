#include "diagnose/profile/files.hpp"

#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "diagnose/profile/advice.hpp"
#include "diagnose/profile/json.hpp"

#include <fcntl.h>

#include <fstream>

namespace weft::diagnose {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view page_template =
#include "diagnose/profile/page.inc"
    ;

fs::path resolve(const std::string &name) {
  return name.empty() ? fs::path() : fs::absolute(name).lexically_normal();
}

void check_writable(const fs::path &file, std::string_view setting) {
  if (file.empty())
    return;
  const std::string action = fmt::format("write {} for {}", file.string(), setting);
  if (std::string start(4, '\0'); fs::is_regular_file(file) &&
                                  std::ifstream(file).read(start.data(), std::ssize(start)) &&
                                  start == "\177ELF")
    throw Error("will not {}, since that is a program; name the file to write first", action);

  const bool is_new = !fs::exists(fs::symlink_status(file));
  const Descriptor opened(
      check_system(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666), action));
  if (is_new)
    fs::remove(file);
}

void finish(std::ofstream &stream, const fs::path &file) {
  stream.close();
  if (!stream)
    throw_system_error("write " + file.string());
}

void write_whole(const fs::path &file, std::string_view text) {
  std::ofstream stream(file);
  stream << text;
  finish(stream, file);
}

// With no "<" in it, the data cannot end the element that holds it. In JSON, one can be only in a
// string.
std::string page_around(std::string_view json) {
  constexpr std::string_view gap = "%data%";
  const std::size_t place = page_template.find(gap);
  std::string page(trim(page_template.substr(0, place)));
  for (const char letter : json)
    letter == '<' ? page += "\\u003c" : page += letter;
  return page.append(page_template.substr(place + gap.size()));
}

std::vector<std::string> command_line() {
  std::vector<std::string> words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');)
    words.push_back(word);
  return words;
}

} // namespace

ProfileFiles::ProfileFiles(const Settings &settings)
    : page_(resolve(settings.profile)),
      data_(page_.empty() ? page_ : fs::path(page_).replace_extension(".json")),
      timeline_(resolve(settings.trace)) {
  if (!page_.empty() && (data_ == page_ || data_ == timeline_ || page_ == timeline_))
    throw Error("the profile's page is {} and its data {}, and each of those and the trace needs a "
                "file of its own; try --profile run.html --trace run-trace.json",
                page_.string(), data_.string());
  check_writable(page_, "--profile");
  check_writable(data_, "--profile");
  check_writable(timeline_, "--trace");
}

void ProfileFiles::write(int pes, const Fetch &fetch) const {
  std::vector<PeTally> tallies;
  std::uint64_t left_out = 0;
  std::ofstream timeline(timeline_);
  for (int pe = 0; pe < pes; ++pe) {
    auto [tally, slices] = fetch(pe);
    timeline << (pe == 0 ? "{\"traceEvents\":[\n" : ",\n") << trace_events(pe, tally, slices);
    left_out += tally.calls_not_in_timeline;
    tallies.push_back(std::move(tally));
  }
  timeline << "\n]}\n";

  if (!page_.empty()) {
    const Profile profile(command_line(), tallies);
    const std::vector<std::string> advice = advise(profile);
    report("profile", summarise(profile, advice));
    const std::string json = to_json(profile, advice);
    write_whole(page_, page_around(json));
    write_whole(data_, json + '\n');
    report("profile", fmt::format("wrote {} and {}", page_.string(), data_.string()));
  }
  if (!timeline_.empty()) {
    finish(timeline, timeline_);
    report("trace", fmt::format("wrote {}", timeline_.string()));
  }
  if (left_out > 0)
    report("trace", fmt::format("the last {} calls did not fit; shmem_pcontrol can choose the part "
                                "to record",
                                left_out));
}

} // namespace weft::diagnose
