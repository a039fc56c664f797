#include "coarrays/teams.hpp"

#include "coarrays/coarray.hpp"
#include "coarrays/compiler.hpp"
#include "coarrays/errands.hpp"

#include <climits>
#include <list>

namespace weft::coarrays {
namespace {

std::list<Team> &formed = *new std::list<Team>;

Team &ancestor(int distance) {
  Team *team = current_team;
  for (; distance > 0 && team->parent; --distance)
    team = team->parent;
  return *team;
}

Team &initial_team() { return ancestor(INT_MAX); }

Team *find_team(const void *value) {
  if (value == current_team || value == &initial_team())
    return static_cast<Team *>(const_cast<void *>(value));
  const auto found = std::ranges::find(formed, value, [](const Team &team) { return &team; });
  return found == formed.end() ? nullptr : &*found;
}

// Before version 16, gfortran passes the address of a team variable, and no STAT= or ERRMSG=.
std::pair<Team &, Status> team_and_status(void *argument, int *stat, char *message,
                                          std::size_t length) {
  if (Team *team = find_team(argument))
    return {*team, Status(stat, message, length)};
  return {team_of(argument ? *static_cast<void **>(argument) : nullptr), Status(nullptr)};
}

// Before version 16, THIS_IMAGE and NUM_IMAGES take a number of levels to go up instead.
Team &team_or_ancestor(void *argument) {
  join();
  Team *team = argument ? find_team(argument) : current_team;
  return team ? *team : ancestor(static_cast<int>(reinterpret_cast<std::intptr_t>(argument)));
}

struct Wish {
  int team_number;
  int index; // Zero without NEW_INDEX=.
};

// Images that ask for no index take the free ones, in their present order.
std::map<int, std::vector<WorldPe>> divide(const std::vector<Wish> &wishes) {
  constexpr WorldPe nobody{-1};
  std::map<int, std::vector<WorldPe>> teams;
  for (const Wish &wish : wishes)
    teams[wish.team_number].push_back(nobody);
  for (std::size_t image = 0; image < wishes.size(); ++image) {
    const auto [number, index] = wishes[image];
    std::vector<WorldPe> &pes = teams[number];
    if (index == 0)
      continue;
    if (index - 1UL >= pes.size() || pes[index - 1] != nobody)
      throw Error("NEW_INDEX is {} on image {}, but team {} needs each of 1 to {} once", index,
                  image + 1, number, pes.size());
    pes[index - 1] = current_team->pes[image];
  }
  std::map<int, std::size_t> next_free;
  for (std::size_t image = 0; image < wishes.size(); ++image) {
    const auto [number, index] = wishes[image];
    if (index != 0)
      continue;
    while (teams[number][next_free[number]] != nobody)
      ++next_free[number];
    teams[number][next_free[number]] = current_team->pes[image];
  }
  return teams;
}

// Nothing says when a team is no longer needed. So a loop that forms the same one gets the same
// one.
Team &form(int number, std::map<int, std::vector<WorldPe>> siblings) {
  const std::uint64_t id = derive_tag(current_team->next_id(), number);
  const auto known = std::ranges::find_if(formed, [&](const Team &team) {
    return team.parent == current_team && team.number == number && team.siblings == siblings;
  });
  if (known != formed.end())
    return *known;
  const std::vector<WorldPe> pes = siblings.at(number);
  return formed.emplace_back(
      Team{.handle = images->create_team(pes, fmt::format("team number {}", number)),
           .pes = pes,
           .own_index = static_cast<int>(std::ranges::find(pes, images->me) - pes.begin()) + 1,
           .number = number,
           .parent = current_team,
           .siblings = std::move(siblings),
           .id = id});
}

} // namespace

Team &team_of(void *value) {
  Team *team = value ? find_team(value) : current_team;
  if (!team)
    throw Error("the team variable has not been defined by FORM TEAM or GET_TEAM");
  return *team;
}

const std::vector<WorldPe> &pes_of_team_number(int number) {
  if (number == -1)
    return initial_team().pes;
  const auto found = current_team->siblings.find(number);
  if (found == current_team->siblings.end())
    throw Error("the current team has no sibling with the number {}", number);
  return found->second;
}

#pragma GCC visibility push(default)
extern "C" {

int _gfortran_caf_this_image(void *team) { return team_or_ancestor(team).own_index; }

// The second argument is the address of a team's number. Before version 16 it is FAILED=, or -1.
int _gfortran_caf_num_images(void *team, const int *number) {
  const auto value = reinterpret_cast<std::uintptr_t>(number);
  if (value == 1)
    return 0;
  if (value == 0 || value == UINT32_MAX || value == UINTPTR_MAX)
    return team_or_ancestor(team).size();
  return execute("NUM_IMAGES", Activity::management,
                 [&] { return static_cast<int>(pes_of_team_number(*number).size()); });
}

int _gfortran_caf_team_number(void *team) {
  return execute("TEAM_NUMBER", Activity::management, [&] { return team_of(team).number; });
}

void *_gfortran_caf_get_team(const int *level) {
  enum { initial, parent, current };
  const int wanted = level ? *level : current;
  if (wanted == parent && !current_team->parent)
    fail_statement("GET_TEAM", "the initial team has no parent");
  return &ancestor(wanted == initial ? INT_MAX : wanted == parent ? 1 : 0);
}

void _gfortran_caf_form_team(int number, void **team, const int *index, int *stat, char *message,
                             std::size_t length) {
  constexpr Routine routine = "FORM TEAM";
  execute(routine, Activity::management, [&] {
    const Status status(gfortran_version() >= 16 ? stat : nullptr, message, length);
    if (number < 1 || (index && *index < 1))
      throw Error("{} is {}, but must be positive", number < 1 ? "the team's number" : "NEW_INDEX",
                  number < 1 ? number : *index);
    const Wish own{number, index ? *index : 0};
    std::vector<Wish> wishes(current_team->size());
    errands::complete(routine);
    if (status.expect(images->gather(routine, current_team->handle,
                                     reinterpret_cast<std::byte *>(wishes.data()), bytes_of(own))))
      *team = &form(number, divide(wishes));
  });
}

void _gfortran_caf_change_team(void *argument, int *stat, char *message, std::size_t length) {
  constexpr Routine routine = "CHANGE TEAM";
  execute(routine, Activity::collective, [&] {
    const auto [team, status] = team_and_status(argument, stat, message, length);
    if (team.parent != current_team)
      throw Error("the team was not formed by the current team");
    current_team = &team;
    status.expect(synchronise(routine, team));
  });
}

void _gfortran_caf_end_team(int *stat, char *message, std::size_t length) {
  constexpr Routine routine = "END TEAM";
  execute(routine, Activity::collective, [&] {
    const Team &team = *std::exchange(current_team, &ancestor(1));
    if (Status(stat, message, length).expect(synchronise(routine, team)))
      deallocate_coarrays_of(routine, team);
  });
}

void _gfortran_caf_sync_team(void *argument, int *stat, char *message, std::size_t length) {
  constexpr Routine routine = "SYNC TEAM";
  execute(routine, Activity::collective, [&] {
    const auto [team, status] = team_and_status(argument, stat, message, length);
    status.expect(synchronise(routine, team));
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
