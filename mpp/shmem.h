/* The path that programs written for SGI and Cray systems include. */
#include "../shmem.h"
