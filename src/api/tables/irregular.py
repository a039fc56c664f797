"""Remote calls, indexed transfers and uneven exchanges."""

from .elements import BYTES, EXTENDED_ATOMIC, REAL
from .model import Element, Family, Row, since

CALLS = Family(
    name="shmemx_call",
    summary="run a function on another PE",
    header="shmemx.h",
    rows=since(
        "0.2",
        Row("int shmemx_call_register(shmemx_handler_t handler, void *argument)",
            activity="management"),
        Row("void shmemx_call_deregister(int handler)", activity="management"),
        Row("void shmemx_call(int handler, const void *payload, size_t size, int pe)",
            calls="remote_call"),
        Row("int shmemx_call_poll(void)", activity="wait"),
        Row("void shmemx_call_barrier(void)", activity="collective"),
    ),
    description="""
    `shmemx_call_register` is collective over the job. Each PE gives a function and an argument of
    its own, and all receive one number for them. The function has this type:

    `void handler(const void *payload, size_t size, int pe, void *argument)`

    `shmemx_call` copies *size* bytes from any memory, and has *pe*'s handler run on the copy. That
    is aligned to 8 bytes, and lasts until the handler returns. The handler's *pe* is the caller.
    Calls from one PE to another run in their order. They belong to no context: one follows a put
    only if a quiet came between.

    Handlers run only inside `shmemx_call`, `shmemx_call_poll` and `shmemx_call_barrier`, on the
    thread that is there, and as the PE ends. A PE's handlers run one at a time and never within
    each other, so they need no locks. They may make calls, puts, gets and atomics. A collective in
    a handler is an error, and one that waits for another PE's program may wait for ever.
    A C++ exception that leaves a handler ends the job with status 1, and with a message that gives
    its type and text.

    Calls travel in batches. A batch leaves when it is full, when the caller polls or waits with no
    more to add, or after a few milliseconds. `shmemx_call_poll` runs some that have arrived.
    `shmemx_call_barrier` is collective over the job. It returns when every call made before it,
    and every call that those have caused, has run, and it completes puts on the default context.
    It also waits for calls that other threads make meanwhile. One made after it does not run inside
    it.

    A caller may wait once its target has 1 MiB of its calls still to run, counting up to 16 bytes
    more for each call and 56 for each batch. Unless it is in a handler, it runs its own PE's
    meanwhile. A PE that waits in some other routine takes in more, up to `SHMEM_UNEXPECTED_LIMIT`.
    So does a PE whose own handler waits. At that limit, a calling handler keeps its calls on its
    own PE and goes on. If those outgrow the host's spare memory, or `SHMEM_BACKLOG_LIMIT`, the job
    ends with a report.

    `shmemx_call_deregister` is not collective. After it, a call that arrives for the handler is an
    error.

    The last `shmem_finalize` runs every call that has not run, and every call that those make, and
    then deregisters all handlers. Whatever a handler uses must last until then. A PE that exits
    with status 0 and has not finalized runs the calls too, and waits there for the other PEs. That
    happens before the exit handlers and static destructors that were set up before the handler was
    registered. The variables of `main` are gone by then, so a call whose handler has its *argument*
    on the stack is an error. So is a call that an exit handler makes and leaves unrun.
    """,
    returns="""
    `shmemx_call_register` returns the handler's number. `shmemx_call_poll` returns 0 if it found
    nothing to do, and 1 otherwise.
    """,
    see_also=("shmemx_gather", "shmemx_send", "shmem.hpp"),
    other_names=("shmemx_handler_t",),
)

_PLACES = "const size_t *indices, const int *pes, size_t nelems"


def _indexed(name: str, kind: str, over: tuple[Element, ...]) -> tuple[Row, ...]:
    """The blocking row, and the one with a request."""
    is_typed = over != BYTES
    buffers = ("TYPE *dest, const TYPE *source" if is_typed
               else "void *dest, const void *source, size_t size")
    function = "indexed" if is_typed else "indexed_bytes"
    return tuple(
        Row(f"{returns} shmemx_{'TYPENAME_' * is_typed}{request}{name}({buffers}, {_PLACES})", over,
            context=True, generic=is_typed, operator=f"api::Indexed::Kind::{kind}", since="0.2",
            calls=function + "_request" * bool(request))
        for returns, request in (("void", ""), ("shmemx_request_t", "request_")))


INDEXED = Family(
    name="shmemx_gather",
    summary="get, put or add many elements, each with its own PE and index",
    header="shmemx.h",
    activity="transfer",
    rows=(
        *(row for name in ("gather", "scatter")
          for row in _indexed(name, name, REAL) + _indexed(f"{name}SIZE", name, BYTES)),
        *_indexed("scatter_add", "add", EXTENDED_ATOMIC),
    ),
    description="""
    For each i below *nelems*, `shmemx_gather` reads element `indices[i]` of the symmetric array
    *source* on PE `pes[i]` into the local `dest[i]`. `shmemx_scatter` writes the local `source[i]`
    to that element of the symmetric array *dest*, and `shmemx_scatter_add` adds it atomically. The
    `mem` forms take elements of any *size* in bytes.

    Between hosts the elements share batches, so a gather costs about one round trip, however many
    PEs it reads. It returns with all the data. A scatter returns when its arrays may be reused, and
    completes as a put does. If it names an element twice, either value may stay.

    The `request` forms do not wait for the data. Their request is complete when every element has
    been read or has arrived. Both they and a gather also wait for what was begun earlier on the
    context.

    Under `oshrun --check`, an index outside its array is an error.
    """,
    returns="The `request` forms return the request.",
    see_also=("shmem_get", "shmem_put", "shmemx_request_wait", "shmemx_call"),
)

_SENT = "const void *source, size_t *s_offsets, size_t *s_sizes"

ALLTOALLV = Family(
    name="shmemx_alltoallv",
    summary="Cray's all-to-all with blocks of different sizes",
    header="shmemx.h",
    activity="collective",
    rows=since("0.2", *(
        Row(f"void shmemx_{prefix}{name}(void *target, {received}, {_SENT}, {group}, long *pSync)",
            calls=name)
        for prefix, group in (("", "int PE_start, int logPE_stride, int PE_size"),
                              ("team_", "shmem_team_t team"))
        for name, received in (("alltoallv", "size_t *t_offsets, size_t *t_sizes"),
                               ("alltoallv_packed", "size_t target_len, size_t *t_size")))),
    description="""
    These are collective over an active set, as for `shmem_alltoall`, or over *team*. Sizes and
    offsets are in bytes, and each array has an element for each of those PEs. The caller sends PE i
    the `s_sizes[i]` bytes at `s_offsets[i]` in *source*, which must not overlap *target*.

    `shmemx_alltoallv` stores what PE i has sent at `t_offsets[i]` in *target*, and its size in
    `t_sizes[i]`. The `packed` forms store the blocks end to end, and their total size in *t_size*.
    More than *target_len* is an error. Weft keeps the blocks in PE order, which Cray does not
    promise. Nor does Weft need any argument to be symmetric, though large blocks then move faster.

    With `SHMEM_ALLTOALLV_TSIZE_CHK=abort`, `t_sizes[i]` gives on entry the most that PE i may send,
    and more is an error. With `trunc`, what exceeds that or *target_len* is left out.

    Cray's manual gives no prototype for the team forms. Those above are inferred from the forms
    over an active set, and from how the bale benchmarks call `shmemx_team_alltoallv`.
    """,
    see_also=("shmemx_exchange", "shmem_alltoall"),
)

EXCHANGE = Family(
    name="shmemx_exchange",
    summary="send each PE of a team any amount, and learn what has come",
    header="shmemx.h",
    activity="collective",
    rows=(Row("void *shmemx_exchange(shmem_team_t team, const void *const *sources, "
              "const size_t *sizes, size_t *received_sizes)", calls="exchange_blocks",
              since="0.2"),),
    description="""
    This is collective over *team*, and each array has an element for each of its PEs. The caller
    sends PE i the `sizes[i]` bytes at `sources[i]`, which may be any memory, or null if the size is
    0. `received_sizes[i]` becomes the number of bytes that PE i has sent to the caller.
    """,
    returns="""
    What the PEs have sent, end to end in their order, in memory from `malloc`. The caller frees it.
    It is never a null pointer.
    """,
    see_also=("shmemx_alltoallv", "shmem_collect"),
)

FAMILIES = (CALLS, INDEXED, ALLTOALLV, EXCHANGE)
