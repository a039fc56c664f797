#include "diagnose/check/agreement.hpp"

#include "base/pe_groups.hpp"
#include "base/text.hpp"
#include "collectives/collectives.hpp"
#include "diagnose/entry.hpp"

#include <unistd.h>

namespace weft::diagnose {
namespace {

[[noreturn]] void report_sides(runtime::Call &call, std::string_view arguments) {
  flush_output(); // The launcher is about to kill this PE.
  std::array<char, 512> own{};
  fmt::format_to_n(own.data(), own.size() - 1, "{}{}{}{}", call.routine(), at(Entry::site()),
                   arguments.empty() ? "" : " with ", arguments);
  const auto sides = collectives::gather_all(call, own);
  if (call.rank() != 0) {
    exit_within(std::chrono::seconds(5), 1);
    for (;;)
      pause();
  }

  const p2p::Conversation &team = call.conversation();
  std::vector<std::string> by_pe;
  for (int rank = 0; rank < call.size(); ++rank) {
    const std::size_t pe = number(team.members[rank]);
    by_pe.resize(std::max(by_pe.size(), pe + 1));
    by_pe[pe] = sides[rank].data();
  }
  fail(call.routine(),
       "the collective calls differ on {}\n  {}\nAll its PEs must call the same routines in the "
       "same order, with the same type, root and count.",
       team.team_name, join(group_like_pes(by_pe), "\n  "));
}

} // namespace

void check_same_call(runtime::Call &call, std::string_view arguments, std::string_view family) {
  // Fortran's names are in capitals.
  const std::size_t own = std::hash<std::string>()(
      lowercase(family.empty() ? call.routine() : family).append(arguments));
  const auto [least, most] = collectives::agree(call, std::array{own, own}, [](auto a, auto b) {
    return std::array{std::min(a[0], b[0]), std::max(a[1], b[1])};
  });
  if (least != most)
    report_sides(call, arguments);
}

} // namespace weft::diagnose
