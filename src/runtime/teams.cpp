#include "runtime/teams.hpp"

namespace weft::runtime {

Team Teams::make(const rma::Members &members, std::uint64_t tag, std::string name) const {
  const int rank = *members.rank_of(paths_.me);
  const auto host_of = [&](int other) {
    if (!paths_.fabric)
      return 0;
    return number(seats_.empty() ? members[other] : seats_[number(members[other])].leader);
  };
  const auto locality_of = [&](int other) {
    return seats_.empty() ? job::Locality{} : seats_[number(members[other])].locality;
  };
  bool has_one_executable = true;
  for (int other = 0; !executables_.empty() && other < members.size(); ++other)
    has_one_executable &= executables_[number(members[other])] == executables_[number(paths_.me)];
  return {.members = members,
          .rank = rank,
          .tag = tag,
          .shape = {rank, members.size(), host_of, locality_of},
          .is_live = true,
          .has_one_executable = has_one_executable,
          .name = std::move(name)};
}

void Teams::make_predefined() {
  world_ = make(rma::Members(paths_.job_size), derive_tag(TagRoot::world_team, openings_),
                "SHMEM_TEAM_WORLD");
  shared_ = make(rma::Members(paths_.host.neighbours()),
                 derive_tag(TagRoot::shared_team, openings_), "SHMEM_TEAM_SHARED");
  shared_.is_from_shared = true;
  whole_set_ = make(world_.members, derive_tag(TagRoot::active_sets, openings_),
                    "the active set of all PEs");
}

void Teams::learn_seats(std::vector<Seat> seats) {
  seats_ = std::move(seats);
  make_predefined();
}

void Teams::learn_executables(std::vector<std::uint64_t> executables) {
  executables_ = std::move(executables);
  make_predefined();
}

void Teams::open() {
  ++openings_; // New tags, so that a message left unread at finalize matches nothing.
  make_predefined();
  default_context_.team = SHMEM_TEAM_WORLD;
  default_context_.open(paths_, world_.members, paths_.host.bases());
}

void Teams::close(const char *why) {
  const std::lock_guard guard(lock_);
  smaller_sets_.clear();
  made_from_list_.clear();
  default_context_.close(why);
  for (weft_context &context : contexts_)
    if (context.is_open()) {
      context.close(why);
      contexts_.give_back(context);
    }
  for (Team &team : teams_)
    if (team.is_live)
      teams_.give_back(team = {});
}

void Teams::disown_contexts(const char *why) {
  default_context_.disown(why);
  for (weft_context &context : contexts_)
    context.disown(why);
}

shmem_team_t Teams::add(const rma::Members &members, std::uint64_t tag, shmem_team_config_t config,
                        List list) {
  if (!members.rank_of(paths_.me))
    return SHMEM_TEAM_INVALID;
  const std::lock_guard guard(lock_);
  Team &team = teams_.take() = make(members, tag, fmt::format("team {:04x}", tag >> 48));
  team.config = config;
  team.list = std::move(list);
  return &team;
}

shmem_team_t Teams::split(Team &parent, const rma::Members &members, shmem_team_config_t config) {
  shmem_team_t team = add(members, derive_tag(parent.tag, ++parent.splits), config, parent.list);
  if (team != SHMEM_TEAM_INVALID)
    team->is_from_shared = parent.is_from_shared;
  return team;
}

// Its members have made as many teams from this list as each other, so they agree on the tag.
// The length comes first, or a split of a short list could get a longer list's tag.
shmem_team_t Teams::create(const List &list, shmem_team_config_t config) {
  std::uint64_t digest = derive_tag(derive_tag(TagRoot::listed_teams, openings_), list->size());
  for (const WorldPe pe : *list)
    digest = derive_tag(digest, number(pe));
  std::unique_lock guard(lock_);
  const std::uint64_t tag = derive_tag(digest, ++made_from_list_[digest]);
  guard.unlock();
  return add(rma::Members(*list), tag, config, list);
}

void Teams::destroy(Routine routine, Team &team) {
  if (&team == &world_ || &team == &shared_)
    fail(routine, "a predefined team cannot be destroyed");
  for (weft_context *context : open_contexts(&team))
    destroy_context(routine, *context);
  const std::lock_guard guard(lock_);
  teams_.give_back(team = {});
}

const Team &Teams::smaller_set(Routine routine, int start, int log_stride, int size) {
  const std::lock_guard guard(lock_);
  const std::array triplet{start, log_stride, size};
  if (const auto known = smaller_sets_.find(triplet); known != smaller_sets_.end())
    return known->second;

  const std::string name = fmt::format("the active set (PE_start {}, logPE_stride {}, PE_size {})",
                                       start, log_stride, size);
  const auto members = log_stride >= 0 && log_stride < 31
                           ? world_.members.slice(start, 1L << log_stride, size)
                           : std::nullopt;
  if (!members || !members->rank_of(paths_.me))
    fail(routine, "{} {}", name,
         members ? "does not include this PE"
                 : fmt::format("does not lie within PEs 0 to {}", paths_.job_size - 1));

  std::uint64_t tag = whole_set_.tag;
  for (const int detail : triplet)
    tag = derive_tag(tag, detail);
  return smaller_sets_[triplet] = make(*members, tag, name);
}

shmem_ctx_t Teams::create_context(shmem_team_t handle, Team &team, rma::Ownership ownership) {
  const std::lock_guard guard(lock_);
  if (&team != &world_)
    for (int rank = std::ssize(team.bases); rank < team.members.size(); ++rank)
      team.bases.push_back(paths_.host.bases_of(team.members[rank]));

  weft_context &context = contexts_.take();
  context.team = handle;
  context.owner =
      ownership == rma::Ownership::one_thread ? std::optional(pthread_self()) : std::nullopt;
  context.open(paths_, team.members, &team == &world_ ? paths_.host.bases() : team.bases,
               ownership);
  return &context;
}

void Teams::destroy_context(Routine routine, weft_context &context) {
  context.quiet(routine);
  const std::lock_guard guard(lock_);
  context.close(
      "the context has been destroyed; destroy it, and its team, only after its last use");
  contexts_.give_back(context);
}

void Teams::quiet_every_context(Routine routine) {
  default_context_.quiet(routine);
  for (weft_context *context : open_contexts())
    context->quiet(routine);
}

std::vector<weft_context *> Teams::open_contexts(shmem_team_t only_of) {
  const std::lock_guard guard(lock_);
  std::vector<weft_context *> found;
  for (weft_context &context : contexts_)
    if (context.is_open() && (only_of == SHMEM_TEAM_INVALID || context.team == only_of))
      found.push_back(&context);
  return found;
}

} // namespace weft::runtime
