"""Loads the library named by its argument with dlopen, as a language binding does."""

import ctypes
import sys

shmem = ctypes.CDLL(sys.argv[1])
shmem.shmem_malloc.restype = ctypes.POINTER(ctypes.c_int)
shmem.shmem_init()
me = shmem.shmem_my_pe()
block = shmem.shmem_malloc(ctypes.c_size_t(4))
shmem.shmem_int_p(block, 10 + me, 1 - me)
shmem.shmem_barrier_all()
print(f"PE {me} got {block[0]}")
