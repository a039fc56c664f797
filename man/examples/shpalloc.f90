program grow
  implicit none
  include 'shmem.fh'
  real(8) :: samples(*), last
  pointer (address, samples)
  integer :: status

  call shmem_init()
  call shpalloc(address, 2 * 100, status, 1)  ! Two words for each element.
  samples(100) = 1.5d0 * shmem_my_pe()
  call shpclmove(address, 2 * 100000, status, 1)
  if (shmem_my_pe() == 0) then
    call shmem_double_get(last, samples(100), 1, shmem_n_pes() - 1)
    print '(a, f3.1)', 'the last sample is ', last
  end if
  call shpdeallc(address, status, 1)
  call shmem_finalize()
end program
