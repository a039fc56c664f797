"""The symmetric heap, and direct access to other PEs' memory."""

from .model import Family, Row

_MALLOC = Row("void *shmem_malloc(size_t size)", calls="heap_malloc")
_ALIGN = Row("void *shmem_align(size_t alignment, size_t size)", calls="heap_align")
_REALLOC = Row("void *shmem_realloc(void *ptr, size_t size)", calls="heap_realloc")
_FREE = Row("void shmem_free(void *ptr)", calls="heap_free")
_PTR = Row("void *shmem_ptr(const void *dest, int pe)")

MALLOC = Family(
    name="shmem_malloc",
    activity="management",
    summary="allocate and free symmetric memory",
    rows=(
        _MALLOC,
        Row("void *shmem_malloc_with_hints(size_t size, long hints)",
            calls="heap_malloc_with_hints"),
        Row("void *shmem_calloc(size_t count, size_t size)", calls="heap_calloc"),
        _ALIGN,
        _REALLOC,
        _FREE,
        _MALLOC.formerly("shmalloc"),
        _ALIGN.formerly("shmemalign"),
        _REALLOC.formerly("shrealloc"),
        _FREE.formerly("shfree"),
    ),
    description="""
    An object is symmetric if every PE has one like it: a global or static variable, or a block
    from these routines. A PE names another's copy by the address of its own. The addresses
    themselves differ between PEs, so a pointer is of no use to a PE that receives it.

    All PEs make each call together, with the same arguments. A block may be used by any PE as
    soon as the call returns, and is freed or moved only when every PE has asked for that.

    `shmem_malloc` gives *size* bytes, aligned for any type. `shmem_calloc` gives *count* zeroed
    elements. `shmem_align` gives a block at a multiple of *alignment*, which is rounded up to a
    power of two and may be up to 1 GiB. `shmem_malloc_with_hints` also takes a promise about the
    block's use: 0, or an OR of `SHMEM_MALLOC_ATOMICS_REMOTE` and `SHMEM_MALLOC_SIGNAL_REMOTE`.

    `shmem_realloc` resizes a block and keeps as much of its contents as fits. It allocates if
    *ptr* is null and frees if *size* is 0. `shmem_free` ignores a null pointer. Old and new names
    may be mixed.

    In Fortran, `shmem_allocate` points a numeric or logical *pointer* of any rank at a new block.
    *shape* has the extents, and *lower* the lower bounds, which are otherwise 1. A scalar needs
    neither. `shmem_deallocate` frees the block and nullifies the pointer. A failure of either makes
    *stat* non-zero, or ends the job if there is no *stat*.
    """,
    returns="""
    The block, or a null pointer on every PE if the size is 0 or the heap has no room. A failed
    `shmem_realloc` leaves the old block as it was. `SHMEM_SYMMETRIC_SIZE` sets the heap's limit.
    """,
    see_also=("shmem_ptr", "shmem_put"),
    module_rows=(
        Row("void shmem_TYPENAME_allocate(TYPE **pointer, const size_t *shape, int *stat, "
            "const size_t *lower)", generic=True),
        Row("void shmem_TYPENAME_deallocate(TYPE **pointer, int *stat)", generic=True),
    ),
)

PTR = Family(
    name="shmem_ptr",
    summary="reach another PE's memory with loads and stores",
    rows=(
        _PTR,
        Row("void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe)"),
        Row("int shmem_addr_accessible(const void *addr, int pe)"),
    ),
    description="""
    The heap and the globals of the PEs in `SHMEM_TEAM_SHARED`, normally those of one host, are
    mapped into each of them. `shmem_ptr` finds where *pe*'s copy of the symmetric object *dest*
    appears in the caller. `shmem_team_ptr` does so for a PE numbered within *team*. Accesses
    through the pointer need the same synchronisation as puts and gets.
    """,
    returns="""
    The pointer, or a null pointer if that copy is not mapped in the caller.
    `shmem_addr_accessible` returns 1 if *addr* is symmetric and puts and gets can reach it on
    *pe*, mapped or not, and otherwise 0.
    """,
    see_also=("shmem_malloc", "shmem_team_my_pe"),
    fortran=(_PTR, Row("Logical shmem_addr_accessible(const void *addr, int pe)")),
)

SHPALLOC = Family(
    name="shpalloc",
    activity="management",
    summary="allocate and free symmetric memory in Fortran",
    rows=(),
    description="""
    *addr* is a Cray pointer, declared as in `pointer (addr, array)`, and *length* counts 32-bit
    words. All PEs make each call together, with the same length.

    `shpalloc` points *addr* at a new block of the symmetric heap. `shpclmove` changes a block's
    length and keeps as much of its contents as fits; if the block has to move, so does *addr*.
    `shpdeallc` frees a block. The heap is that of `shmem_malloc`.

    If *abort* is not 0, an error ends the job with a message.
    """,
    returns="""
    *errcode* or *status* becomes 0, or 1 for a block that has moved. After an error, which changes
    nothing else, it is -1 for a length below 1, -2 if the heap has no room, -3 for an address
    outside the heap, -4 for a block that is free already, or -5 for an address inside a block.
    """,
    see_also=("shmem_malloc",),
    fortran=(
        Row("void shpalloc(void **addr, int length, int *errcode, int abort)"),
        Row("void shpclmove(void **addr, int length, int *status, int abort)"),
        Row("void shpdeallc(void **addr, int *errcode, int abort)"),
    ),
)

FAMILIES = (MALLOC, PTR, SHPALLOC)
