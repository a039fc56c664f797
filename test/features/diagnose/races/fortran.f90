! Usage: fortran wrong|right
! PE 0 puts to PE 2, which reads the array with or without a barrier first.
program fortran
  implicit none
  include 'shmem.fh'
  integer(8), save :: cells(4) = 0, source(4) = 1
  character(8) :: twin

  call get_command_argument(1, twin)
  call shmem_init()
  if (shmem_my_pe() == 0) call shmem_put64(cells, source, 4, 2) ! race
  if (twin == 'right') call shmem_barrier_all()
  if (shmem_my_pe() == 2) source(1) = cells(3) ! race
  call shmem_finalize()
end program
