#include "hosts.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cctype>
#include <map>

namespace weft::oshrun {
namespace {

constexpr int most_slots = 1 << 20;

// Shows the bytes that an editor hides, such as those of a no-break space.
std::string visible(std::string_view text) {
  std::string shown;
  for (const unsigned char byte : text)
    shown += std::isprint(byte) ? std::string(1, char(byte)) : fmt::format("\\x{:02x}", byte);
  return shown;
}

std::string parse_name(std::string_view text) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) || letter == '.' || letter == '_' || letter == '-';
  };
  if (text.empty() || text.front() == '-' || !std::ranges::all_of(text, is_allowed))
    throw Error("'{}' is not a host name, which has letters, digits, '.', '_' and '-', and does "
                "not begin with '-'",
                visible(text));
  return std::string(text);
}

void set_count(std::optional<int> &count, std::string_view key, std::string_view text) {
  if (count)
    throw Error("{} is given twice", key);
  count = parse_integer(text);
  if (!count || *count < 1 || *count > most_slots)
    throw Error("{} must be a whole number from 1 to {}, not '{}'", key, most_slots, visible(text));
}

// Splits at blanks, except those beside '=' or ':'.
std::vector<std::string> fields_of(std::string entry) {
  std::ranges::replace(entry, '\t', ' ');
  const auto is_joint = [](char letter) { return letter == '=' || letter == ':'; };
  std::vector<std::string> fields;
  for (const std::string &word : split(entry, ' '))
    if (!fields.empty() && (is_joint(fields.back().back()) || is_joint(word.front())))
      fields.back() += word;
    else
      fields.push_back(word);
  return fields;
}

// The entry is not blank.
Host parse_entry(std::string_view entry) {
  const std::vector<std::string> fields = fields_of(std::string(entry));
  const std::string_view first = fields.front();
  const std::size_t colon = first.find(':');
  Host host{parse_name(first.substr(0, colon))};

  std::optional<int> slots;
  if (colon != std::string_view::npos)
    set_count(slots, "slots", first.substr(colon + 1));
  for (auto field = fields.begin() + 1; field != fields.end(); ++field) {
    const std::string key = lowercase(field->substr(0, field->find('=') + 1));
    if (key == "slots=")
      set_count(slots, "slots", field->substr(key.size()));
    else if (key == "max_slots=" || key == "max-slots=")
      set_count(host.max_slots, "max_slots", field->substr(key.size()));
    else
      throw Error("after the host's name comes slots=N or max_slots=N, not '{}'", visible(*field));
  }

  host.slots = slots.value_or(host.max_slots.value_or(1));
  if (host.max_slots && host.slots > *host.max_slots)
    throw Error("slots is {}, which is above max_slots, {}", host.slots, *host.max_slots);
  return host;
}

class Tally {
public:
  void add(const Host &mention) {
    if ((all_slots_ += mention.slots) > most_slots)
      throw Error("the hosts have more than {} slots", most_slots);
    const auto [place, is_new] = places_.try_emplace(lowercase(mention.name), hosts_.size());
    if (is_new) {
      hosts_.push_back(mention);
      return;
    }
    Host &host = hosts_[place->second];
    host.slots += mention.slots;
    if (host.max_slots && mention.max_slots)
      host.max_slots = std::min(*host.max_slots + *mention.max_slots, most_slots);
    else
      host.max_slots.reset(); // One mention without a limit lifts it.
  }

  std::vector<Host> hosts(std::string_view source) const {
    if (hosts_.empty())
      throw Error("{} names no host", source);
    return hosts_;
  }

private:
  std::vector<Host> hosts_;
  std::map<std::string, std::size_t> places_;
  int all_slots_ = 0;
};

// Lines end in LF, CRLF or CR.
std::string_view take_line(std::string_view &text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  return line;
}

} // namespace

std::vector<Host> parse_host_list(std::string_view text) {
  Tally tally;
  try {
    for (const std::string &entry : split(text, ','))
      tally.add(parse_entry(entry));
  } catch (const Error &error) {
    throw Error("--host: {}", error.what());
  }
  return tally.hosts("--host");
}

std::vector<Host> parse_hostfile(std::string_view text, std::string_view file_name) {
  if (text.find('\0') != std::string_view::npos)
    throw Error("{} is UTF-16, or is not text; save it as UTF-8", file_name);
  if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
      text.starts_with(byte_order_mark))
    text.remove_prefix(byte_order_mark.size());

  Tally tally;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    try {
      if (const std::string_view entry = trim(line.substr(0, line.find('#'))); !entry.empty())
        tally.add(parse_entry(entry));
    } catch (const Error &error) {
      throw Error("{}:{}: {}", file_name, number, error.what());
    }
  }
  return tally.hosts(file_name);
}

} // namespace weft::oshrun
