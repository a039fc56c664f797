// Teams and contexts.
#pragma once

#include "base/error.hpp"
#include "rma/members.hpp"

#include <weft/constants.h>

#include <memory>

namespace weft::api {

// Checks an argument that lists ranks of a team, and returns their PEs.
std::shared_ptr<std::vector<WorldPe>> distinct_pes(Routine routine, const char *name,
                                                   const rma::Members &team, const int *ranks,
                                                   int count);

int team_my_pe(Routine routine, shmem_team_t team);
int team_n_pes(Routine routine, shmem_team_t team);
int team_get_config(Routine routine, shmem_team_t team, long mask, shmem_team_config_t *config);
int team_translate_pe(Routine routine, shmem_team_t from, int pe, shmem_team_t to);
int team_split_strided(Routine routine, shmem_team_t parent, int start, int stride, int size,
                       const shmem_team_config_t *config, long mask, shmem_team_t *team);
int team_split_2d(Routine routine, shmem_team_t parent, int width,
                  const shmem_team_config_t *row_config, long row_mask, shmem_team_t *row,
                  const shmem_team_config_t *column_config, long column_mask, shmem_team_t *column);
int team_split_color(Routine routine, shmem_team_t parent, int color, int key,
                     const shmem_team_config_t *config, long mask, shmem_team_t *team);
// One dimension of a grid of PEs. The name is x, y or z.
struct GridAxis {
  char name;
  int range;
  shmem_team_t *team;
};
// Gives each PE of the grid the line through it along each axis. The first axis changes fastest.
void team_split_grid(Routine routine, weft_team &parent, std::initializer_list<GridAxis> axes);
int team_create(Routine routine, const int *pes, int count, const shmem_team_config_t *config,
                long mask, shmem_team_t *team);
void team_destroy(Routine routine, shmem_team_t team);

int ctx_create(Routine routine, long options, shmem_ctx_t *ctx);
int team_create_ctx(Routine routine, shmem_team_t team, long options, shmem_ctx_t *ctx);
void ctx_destroy(Routine routine, shmem_ctx_t ctx);
int ctx_get_team(Routine routine, shmem_ctx_t ctx, shmem_team_t *team);
void ctx_session_start(Routine routine, shmem_ctx_t ctx, long options,
                       const shmem_ctx_session_config_t *config, long mask);
void ctx_session_stop(Routine routine, shmem_ctx_t ctx);

} // namespace weft::api
