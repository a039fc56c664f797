#include "api/teams.hpp"

#include "api/common.hpp"
#include "collectives/collectives.hpp"

namespace weft::api {
namespace {

using runtime::Team;

constexpr int failure = -1;

Team *find(Routine routine, shmem_team_t team) {
  return running(routine).teams.find(routine, team);
}

shmem_team_config_t configuration(Routine routine, const shmem_team_config_t *config, long mask) {
  return {mask & SHMEM_TEAM_NUM_CONTEXTS ? pointee(routine, "config", config).num_contexts : 0};
}

shmem_team_t with_origin(shmem_team_t team) {
  if (is_checked() && team != SHMEM_TEAM_INVALID)
    program::has_made(*team);
  return team;
}

shmem_team_t split(Routine routine, Team &parent, const rma::Members &members,
                   const shmem_team_config_t *config, long mask) {
  return with_origin(
      running(routine).teams.split(parent, members, configuration(routine, config, mask)));
}

template <class... Args>
void check_split(Routine routine, const Team *parent, FormatString<Args...> format,
                 Args &&...arguments) {
  if (!is_checked() || !parent)
    return;
  runtime::Call call = running(routine).call(routine, *parent);
  diagnose::check_same_call(call, fmt::format(format, std::forward<Args>(arguments)...));
}

// A team needs no setting up, but programs written elsewhere count on a split being a barrier.
int finish_split(Routine routine, const Team &parent) {
  runtime::default_context().quiet_for_barrier(routine);
  runtime::Call call = running(routine).call(routine, parent);
  note_meeting(call);
  collectives::barrier(call);
  return 0;
}

} // namespace

std::shared_ptr<std::vector<WorldPe>> distinct_pes(Routine routine, const char *name,
                                                   const rma::Members &team, const int *ranks,
                                                   int count) {
  if (count > 0)
    rma::check_not_null(routine, name, ranks);
  auto pes = std::make_shared<std::vector<WorldPe>>();
  std::vector<bool> is_listed(team.size());
  for (int index = 0; index < count; ++index) {
    const int rank = ranks[index];
    if (rank < 0 || rank >= team.size())
      fail(routine, "{}[{}] is {}, but the PEs count from 0 to {}", name, index, rank,
           team.size() - 1);
    if (is_listed[rank])
      fail(routine, "{} has PE {} twice", name, rank);
    is_listed[rank] = true;
    pes->push_back(team[rank]);
  }
  return pes;
}

int team_my_pe(Routine routine, shmem_team_t team) {
  const Team *found = find(routine, team);
  return found ? found->rank : failure;
}

int team_n_pes(Routine routine, shmem_team_t team) {
  const Team *found = find(routine, team);
  return found ? found->members.size() : failure;
}

int team_get_config(Routine routine, shmem_team_t team, long mask, shmem_team_config_t *config) {
  const Team *found = find(routine, team);
  if (found && mask & SHMEM_TEAM_NUM_CONTEXTS)
    pointee(routine, "config", config).num_contexts = found->config.num_contexts;
  return found ? 0 : failure;
}

int team_translate_pe(Routine routine, shmem_team_t from, int pe, shmem_team_t to) {
  const Team *source = find(routine, from);
  const Team *dest = find(routine, to);
  if (!source || !dest || pe < 0 || pe >= source->members.size())
    return failure;
  return dest->members.rank_of(source->members[pe]).value_or(failure);
}

int team_split_strided(Routine routine, shmem_team_t parent, int start, int stride, int size,
                       const shmem_team_config_t *config, long mask, shmem_team_t *team) {
  Team *whole = find(routine, parent);
  pointee(routine, "new_team", team) = SHMEM_TEAM_INVALID;
  check_split(routine, whole, "start {}, stride {}, size {}", start, stride, size);
  const auto members = whole ? whole->members.slice(start, stride, size) : std::nullopt;
  if (!members)
    return failure;
  *team = split(routine, *whole, *members, config, mask);
  return finish_split(routine, *whole);
}

int team_split_2d(Routine routine, shmem_team_t parent, int width,
                  const shmem_team_config_t *row_config, long row_mask, shmem_team_t *row,
                  const shmem_team_config_t *column_config, long column_mask,
                  shmem_team_t *column) {
  Team *whole = find(routine, parent);
  pointee(routine, "xaxis_team", row) = SHMEM_TEAM_INVALID;
  pointee(routine, "yaxis_team", column) = SHMEM_TEAM_INVALID;
  check_split(routine, whole, "xrange {}", width);
  if (!whole || width < 1)
    return failure;

  const rma::Members &all = whole->members;
  width = std::min(width, all.size());
  const int x = whole->rank % width;
  const int row_start = whole->rank - x;
  *row = split(routine, *whole, *all.slice(row_start, 1, std::min(width, all.size() - row_start)),
               row_config, row_mask);
  *column = split(routine, *whole, *all.slice(x, width, (all.size() - x - 1) / width + 1),
                  column_config, column_mask);
  return finish_split(routine, *whole);
}

int team_split_color(Routine routine, shmem_team_t parent, int color, int key,
                     const shmem_team_config_t *config, long mask, shmem_team_t *team) {
  Team *whole = find(routine, parent);
  pointee(routine, "new_team", team) = SHMEM_TEAM_INVALID;
  check_split(routine, whole, "");
  if (!whole)
    return failure;

  runtime::Call call = running(routine).call(routine, *whole);
  auto wishes = collectives::gather_all(call, std::array{color, key, whole->rank});
  std::ranges::sort(wishes);
  const auto list = std::make_shared<std::vector<WorldPe>>();
  for (const auto &[their_color, their_key, rank] : wishes)
    if (their_color == color && color >= 0)
      list->push_back(whole->members[rank]);
  if ((*team = split(routine, *whole, rma::Members(*list), config, mask)) != SHMEM_TEAM_INVALID)
    (*team)->list = list;
  return finish_split(routine, *whole);
}

void team_split_grid(Routine routine, Team &parent, std::initializer_list<GridAxis> axes) {
  std::size_t cells = 1;
  std::string shape;
  for (const GridAxis &axis : axes) {
    if (axis.range < 0 || !axis.team)
      fail(routine, "{}{}", axis.name,
           axis.team ? fmt::format("range is {}, but must not be negative", axis.range)
                     : "axis_team is a null pointer");
    cells = saturating_product(cells, axis.range);
    shape += fmt::format("{}{}", shape.empty() ? "" : " by ", axis.range);
  }
  check_split(routine, &parent, "a grid of {}", shape);
  if (cells > static_cast<std::size_t>(parent.members.size()))
    fail(routine, "a grid of {} needs more than the {} PEs of parent_team", shape,
         parent.members.size());

  int stride = 1;
  for (const GridAxis &axis : axes) {
    rma::Members line;
    if (static_cast<std::size_t>(parent.rank) < cells) {
      const int position = parent.rank / stride % axis.range;
      line = *parent.members.slice(parent.rank - position * stride, stride, axis.range);
      stride *= axis.range;
    }
    *axis.team = split(routine, parent, line, nullptr, 0);
  }
  finish_split(routine, parent);
}

int team_create(Routine routine, const int *pes, int count, const shmem_team_config_t *config,
                long mask, shmem_team_t *team) {
  runtime::Teams &teams = running(routine).teams;
  checked_count(routine, "npes", count);
  const auto list = distinct_pes(routine, "pes", teams.world().members, pes, count);
  pointee(routine, "new_team", team) =
      with_origin(teams.create(list, configuration(routine, config, mask)));
  return *team == SHMEM_TEAM_INVALID ? 0 : finish_split(routine, **team);
}

void team_destroy(Routine routine, shmem_team_t team) {
  Team *found = find(routine, team);
  if (!found || running(routine).global_exit.has_begun())
    return;
  if (running(routine).team_heap->has_block_of(found->tag))
    fail(routine, "the team still has memory; call shmemx_team_free first");
  if (is_checked())
    program::destroys(routine, team);
  running(routine).teams.destroy(routine, *found);
}

int ctx_create(Routine routine, long options, shmem_ctx_t *ctx) {
  return team_create_ctx(routine, SHMEM_TEAM_WORLD, options, ctx);
}

int team_create_ctx(Routine routine, shmem_team_t team, long options, shmem_ctx_t *ctx) try {
  Team *found = find(routine, team);
  pointee(routine, "ctx", ctx) = SHMEM_CTX_INVALID;
  if (!found || options & ~(SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE))
    return failure;
  *ctx = running(routine).teams.create_context(
      team, *found,
      options & SHMEM_CTX_PRIVATE ? rma::Ownership::one_thread : rma::Ownership::shared);
  return 0;
} catch (const std::bad_alloc &error) {
  report(routine, cause_of(error));
  return failure;
}

void ctx_destroy(Routine routine, shmem_ctx_t ctx) {
  if (ctx == SHMEM_CTX_DEFAULT)
    fail(routine, "the default context cannot be destroyed");
  if (ctx == SHMEM_CTX_INVALID || running(routine).global_exit.has_begun())
    return;
  if (is_checked())
    program::destroys(routine, *ctx);
  running(routine).teams.destroy_context(routine, *ctx);
}

int ctx_get_team(Routine routine, shmem_ctx_t ctx, shmem_team_t *team) {
  pointee(routine, "team", team) = SHMEM_TEAM_INVALID;
  if (ctx == SHMEM_CTX_INVALID)
    return failure;
  context(ctx).check_open(routine);
  *team = context(ctx).team;
  return 0;
}

// Batches size themselves, so the configuration's count of operations is not needed.
void ctx_session_start(Routine routine, shmem_ctx_t ctx, long options,
                       const shmem_ctx_session_config_t *, long) {
  if (ctx == SHMEM_CTX_INVALID)
    return;
  context(ctx).check_open(routine);
  if (options & SHMEM_CTX_SESSION_BATCH) // A second start adds to the session's options.
    context(ctx).ask_for_batches(routine, true);
}

void ctx_session_stop(Routine routine, shmem_ctx_t ctx) {
  if (ctx != SHMEM_CTX_INVALID)
    context(ctx).ask_for_batches(routine, false);
}

} // namespace weft::api
