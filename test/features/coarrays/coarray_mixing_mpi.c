/* The calls to MPI of coarray_mixing.f90. MPI's Fortran module would fit only one compiler. */
#include <mpi.h>

#ifdef WITHOUT_INIT /* As in a program that was written for OpenCoarrays. */
void start_mpi(void) {}
void stop_mpi(void) {}
#else
void start_mpi(void) { MPI_Init(NULL, NULL); }
void stop_mpi(void) { MPI_Finalize(); }
#endif

/* Returns the value that this rank has passed. */
int gather_by_mpi(int value, int rank) {
  int all[16];
  MPI_Allgather(&value, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
  return all[rank];
}
