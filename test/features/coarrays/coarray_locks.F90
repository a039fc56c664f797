! Locks and critical constructs.
program coarray_locks
  use coarray_checks
  implicit none
  type(lock_type) :: one[*], row(3)[*]
  type(lock_type), allocatable :: made(:)[:]
  integer :: counts(4)[*] = 0, i, k, status
  logical :: is_acquired
  character(80) :: message

  call find_neighbours()
  allocate (made(5)[*])
  do i = 1, 10
    lock (one[1])
    call add_to(1, n, 1)
    unlock (one[1])
    do k = 1, n
      lock (made(4)[k])
      call add_to(2, k, me)
      unlock (made(4)[k])
    end do
    critical
      call add_to(3, 1, 1)
    end critical
  end do
  do
    lock (row(2)[n], acquired_lock=is_acquired)
    if (is_acquired) exit
  end do
  call add_to(4, 1, 1)
  unlock (row(2)[n])
  sync all
  call check(counts(1)[n] == 10 * n, 'count under a lock')
  call check(counts(2) == 5 * n * (n + 1), 'count under an allocatable lock')
  call check(counts(3)[1] == 10 * n, 'count in a critical construct')
  call check(counts(4)[1] == n, 'count under acquired_lock=')

  status = -1
  lock (row(1), stat=status)
  call check(status == 0, 'stat= of lock')
  message = ''
  lock (row(1)[me], stat=status, errmsg=message)
  call check(status == stat_locked .and. message /= '', 'STAT_LOCKED')
  sync all
  if (n > 1) then
    lock (row(1)[next], acquired_lock=is_acquired)
    call check(.not. is_acquired, 'acquired_lock= of a held lock')
    message = ''
    unlock (row(1)[next], stat=status, errmsg=message)
    call check(status == stat_locked_other_image .and. message /= '', 'STAT_LOCKED_OTHER_IMAGE')
  end if
  lock (row(3)[next], acquired_lock=is_acquired)
  call check(is_acquired, 'the locks of an array are independent')
  unlock (row(3)[next])
  sync all
  status = -1
  unlock (row(1), stat=status)
  call check(status == 0, 'stat= of unlock')
  ! gfortran's STAT_UNLOCKED is 0, so only the message tells it from success.
  status = -1
  message = ''
  unlock (row(1), stat=status, errmsg=message)
  call check(status == stat_unlocked .and. message /= '', 'STAT_UNLOCKED')
  call finish()

contains
  ! In one statement, gfortran 15 would read this image's copy.
  subroutine add_to(which, image, amount)
    integer, intent(in) :: which, image, amount
    integer :: before
    before = counts(which)[image]
    counts(which)[image] = before + amount
  end subroutine
end program
