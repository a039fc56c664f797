"""Teams and contexts."""

from .model import Family, Row

SPLIT = Family(
    name="shmem_team_split_strided",
    activity="management",
    summary="make and destroy teams",
    rows=(
        Row("int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, "
            "int size, const shmem_team_config_t *config, long config_mask, "
            "shmem_team_t *new_team)"),
        Row("int shmem_team_split_2d(shmem_team_t parent_team, int xrange, "
            "const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team, "
            "const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team)"),
        Row("void shmem_team_destroy(shmem_team_t team)"),
    ),
    description="""
    A team is a list of PEs, numbered from 0, that run collectives together. `SHMEM_TEAM_WORLD`
    holds the whole job and `SHMEM_TEAM_SHARED` the PEs that map the caller's memory. Others are
    split from a parent, by all of the parent's PEs with the same numbers as arguments.

    `shmem_team_split_strided` takes *size* PEs, beginning at *start* and *stride* apart in the
    parent's numbering. The stride may be negative. PEs left out receive `SHMEM_TEAM_INVALID`.

    `shmem_team_split_2d` lays the parent out in rows of *xrange* PEs, of which the last may be
    short. Each PE receives its row in *xaxis_team* and its column in *yaxis_team*.

    A mask says which fields of its configuration are set; with 0 the pointer may be null. The one
    field is `num_contexts` (`SHMEM_TEAM_NUM_CONTEXTS`), the number of contexts that the program
    means to create on the team.

    All of a team's PEs call `shmem_team_destroy`. It destroys the team's shareable contexts too;
    private ones must be destroyed first. It ignores `SHMEM_TEAM_INVALID`.
    """,
    returns="""
    0 on success. If the parent is `SHMEM_TEAM_INVALID` or lacks the PEs asked for, the result is
    non-zero and the new handles are `SHMEM_TEAM_INVALID`.
    """,
    see_also=("shmem_team_my_pe", "shmem_ctx_create", "shmem_broadcast"),
    other_names=("shmem_team_t", "shmem_team_config_t"),
)

QUERY = Family(
    name="shmem_team_my_pe",
    summary="ask about a team",
    rows=(
        Row("int shmem_team_my_pe(shmem_team_t team)"),
        Row("int shmem_team_n_pes(shmem_team_t team)"),
        Row("int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, "
            "shmem_team_t dest_team)"),
        Row("int shmem_team_get_config(shmem_team_t team, long config_mask, "
            "shmem_team_config_t *config)"),
    ),
    description="""
    `shmem_team_my_pe` gives the caller's number in *team*, and `shmem_team_n_pes` the team's
    size. `shmem_team_translate_pe` gives the number in *dest_team* of the PE that *src_team* calls
    *src_pe*. `shmem_team_get_config` fills the fields of *config* that *config_mask* selects with
    the values that the team was made with. None of them communicates.
    """,
    returns="""
    The first three return -1 if a team is `SHMEM_TEAM_INVALID` or the PE is not in both teams.
    `shmem_team_get_config` returns 0, or non-zero for `SHMEM_TEAM_INVALID`.
    """,
    see_also=("shmem_team_split_strided", "shmem_my_pe"),
)

CONTEXT = Family(
    name="shmem_ctx_create",
    activity="management",
    summary="make and destroy independent streams of communication",
    rows=(
        Row("int shmem_ctx_create(long options, shmem_ctx_t *ctx)"),
        Row("int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx)"),
        Row("int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team)"),
        Row("void shmem_ctx_destroy(shmem_ctx_t ctx)"),
    ),
    description="""
    Every put, get and atomic operation belongs to a context, `SHMEM_CTX_DEFAULT` unless it names
    another. Fence and quiet act on one context, so a thread or a pipeline stage with its own does
    not wait for the traffic of the rest. A PE makes and destroys contexts on its own.

    Operations on a context number PEs as its team does. That is *team* for
    `shmem_team_create_ctx` and `SHMEM_TEAM_WORLD` for `shmem_ctx_create`; `shmem_ctx_get_team`
    tells which.

    *options* is 0 or an OR of promises: `SHMEM_CTX_SERIALIZED` (one thread at a time will use the
    context), `SHMEM_CTX_PRIVATE` (only its creator will) and `SHMEM_CTX_NOSTORE` (its fences and
    quiets need not cover stores).

    `shmem_ctx_destroy` completes the context's operations first. It ignores `SHMEM_CTX_INVALID`.
    """,
    returns="""
    0 on success. Otherwise the result is non-zero and the handle stored is `SHMEM_CTX_INVALID` or
    `SHMEM_TEAM_INVALID`.
    """,
    see_also=("shmem_quiet", "shmem_ctx_session_start", "shmem_team_split_strided"),
    other_names=("shmem_ctx_t",),
)

SESSION = Family(
    name="shmem_ctx_session_start",
    activity="management",
    summary="announce a burst of operations on a context",
    rows=(
        Row("void shmem_ctx_session_start(shmem_ctx_t ctx, long options, "
            "const shmem_ctx_session_config_t *config, long config_mask)"),
        Row("void shmem_ctx_session_stop(shmem_ctx_t ctx)"),
    ),
    description="""
    A session is a hint about the operations between its start and its stop. It never changes
    their results, and stopping it completes nothing: that still takes a quiet.

    *options* is 0 or `SHMEM_CTX_SESSION_BATCH`, which says that many small operations follow and
    that their rate matters more than the latency of each. If *config_mask* holds
    `SHMEM_CTX_SESSION_TOTAL_OPS`, the `total_ops` field of *config* says about how many; with a
    mask of 0, *config* may be null. Both routines ignore `SHMEM_CTX_INVALID`.

    With SHMEM_CTX_SESSION_BATCH, Weft packs small operations to other hosts into batches, as it
    always does over TCP. It needs no count of operations.
    """,
    see_also=("shmem_ctx_create", "shmem_quiet"),
    other_names=("shmem_ctx_session_config_t",),
)

FAMILIES = (SPLIT, QUERY, CONTEXT, SESSION)
