#include "collectives/table.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::collectives {
namespace {

void for_each_operation(auto visit) {
  std::apply([&](const auto &...operation) { (visit(operation), ...); }, table::all);
}

std::string describe(const auto &rule) {
  std::string text = rule.name;
  if (rule.up_to == by_request)
    text += " on request";
  else if (rule.up_to != any_size)
    text += " to " + format_size(rule.up_to);
  if (rule.most_ranks != INT_MAX)
    text += fmt::format(" for up to {} PEs", rule.most_ranks);
  return text;
}

} // namespace

Overrides::Overrides(const std::vector<std::string> &items) {
  for (const std::string &item : items) {
    const std::vector<std::string> words = split(lowercase(item), '=');
    const std::size_t known = choices_.size();
    std::vector<std::string> operations;
    std::vector<std::string> algorithms;
    for_each_operation([&](const auto &table) {
      operations.emplace_back(table.operation);
      if (words.size() == 2 && words[0] == table.operation)
        for (const auto &rule : table.rules) {
          if (std::ranges::count(algorithms, rule.name) > 0)
            continue;
          if (algorithms.emplace_back(rule.name) == words[1])
            choices_.emplace_back(table.operation, rule.name);
        }
    });
    if (algorithms.empty())
      throw Error("SHMEM_COLLECTIVES has \"{}\", but each item must be OPERATION=ALGORITHM, for "
                  "one of {}",
                  item, join(operations, ", "));
    if (choices_.size() == known)
      throw Error("SHMEM_COLLECTIVES has \"{}\", but the algorithms for {} are {}", item, words[0],
                  join(algorithms, ", "));
  }
}

std::string_view Overrides::algorithm_for(std::string_view operation) const {
  std::string_view algorithm;
  for (const auto &choice : choices_) // The last word stands.
    if (choice.first == operation)
      algorithm = choice.second;
  return algorithm;
}

std::size_t Overrides::fingerprint() const {
  std::string all;
  for_each_operation([&](const auto &table) { (all += algorithm_for(table.operation)) += ','; });
  return std::hash<std::string>()(all);
}

std::string describe_algorithms() {
  constexpr std::pair<Level, const char *> levels[] = {
      {Level::host, "on one host"}, {Level::network, "between hosts"}, {Level::both, "both"}};
  std::string text;
  for_each_operation([&](const auto &table) {
    text += fmt::format("  {}\n", table.operation);
    for (const auto &[level, where] : levels) {
      std::vector<std::string> parts;
      for (const auto &rule : table.rules)
        if (rule.level == level)
          parts.push_back(describe(rule));
      text += fmt::format("      {}: {}\n", where, join(parts, ", then "));
    }
  });
  return text;
}

} // namespace weft::collectives
