/* Open MPI's name for the profiling interface of the extensions, which <pshmem.h> has too. */
#include <shmemx.h>

#include <pshmem.h>
