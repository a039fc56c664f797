// OpenCoarrays runs on MPI, and starts it before the main program. So a program that was written
// for that runtime may use MPI without ever calling MPI_Init.
#pragma once

namespace weft::coarrays {

// Starts MPI if the program uses it, and no part of the program can call MPI_Init.
void start_mpi_for_program();

// Collective. It ends only an MPI that was started here.
void finish_mpi_for_program();

} // namespace weft::coarrays
