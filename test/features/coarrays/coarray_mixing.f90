! Coarrays, OpenSHMEM and MPI in one program. With the argument "late", MPI starts after OpenSHMEM.
program coarray_mixing
  use iso_c_binding, only: c_int
  use coarray_checks
  implicit none
  include 'shmem.fh'
  interface
    subroutine start_mpi() bind(c)
    end subroutine
    subroutine stop_mpi() bind(c)
    end subroutine
    integer(c_int) function gather_by_mpi(value, rank) bind(c)
      import
      integer(c_int), value :: value, rank
    end function
  end interface
  integer :: cells(2)[*]

  call find_neighbours()
  if (command_argument_count() == 0) call start_mpi()
  call shmem_init()
  if (command_argument_count() == 1) call start_mpi()
  call check(shmem_my_pe() == me - 1, 'image 1 is PE 0')

  cells(1)[next] = me
  call shmem_integer_put(cells(2), [-me], 1, next - 1)
  sync all
  call check(all(cells == [previous, -previous]), 'SYNC ALL completes both kinds of put')
  call check(gather_by_mpi(cells(1), next - 1) == me, 'image 1 is rank 0')

  call shmem_finalize()
  call stop_mpi()
  call check(cells(2)[next] == -me, 'coarrays outlast the other two')
  call finish()
end program
