! Checks for the routines that move untyped data. Each takes a routine and its element's width.
module fortran_checks
  implicit none
  include 'shmem.fh'
  integer :: me, pes, next, previous, psync(SHMEM_SYNC_SIZE) = SHMEM_SYNC_VALUE
  integer(1) :: source(512), dest(512), expected(512)
  character(40) :: routine_name

contains

  subroutine check(condition)
    logical :: condition
    if (.not. condition) then
      print '(2a)', trim(routine_name), ' is wrong'
      call shmem_global_exit(90)
    end if
  end subroutine

  subroutine begin(name)
    character(*) :: name
    integer :: i
    call shmem_barrier_all()
    routine_name = name
    me = shmem_my_pe()
    pes = shmem_n_pes()
    next = mod(me + 1, pes)
    previous = mod(me + pes - 1, pes)
    source = [(byte_of(me, i), i = 1, size(source))]
    dest = 0
    expected = 0
    call shmem_barrier_all()
  end subroutine

  pure integer(1) function byte_of(pe, at)
    integer, intent(in) :: pe, at
    byte_of = int(1 + mod(31 * pe + at, 127), 1)
  end function

  ! Element `to` of dest must hold element `from` of a PE's source. Both count from 0.
  subroutine expect(to, pe, from, width)
    integer :: to, pe, from, width, i
    expected(to * width + 1:(to + 1) * width) = [(byte_of(pe, from * width + i), i = 1, width)]
  end subroutine

  subroutine compare()
    call shmem_quiet()
    call shmem_barrier_all()
    call check(all(dest == expected))
  end subroutine

  subroutine check_transfer(routine, width, sender)
    external routine
    integer :: width, sender, i
    call routine(dest, source, 3, next)
    do i = 0, 2
      call expect(i, sender, i, width)
    end do
    call compare()
  end subroutine

  subroutine check_strided(routine, width, sender)
    external routine
    integer :: width, sender, i
    call routine(dest, source, 2, 5, 3, next)
    do i = 0, 2
      call expect(2 * i, sender, 5 * i, width)
    end do
    call compare()
  end subroutine

  subroutine check_broadcast(routine, width)
    external routine
    integer :: width, i
    call routine(dest, source, 3, 1, 0, 0, pes, psync)
    do i = 0, merge(-1, 2, me == 1)
      call expect(i, 1, i, width)
    end do
    call compare()
  end subroutine

  ! Each PE gives `growth` more elements than the one before.
  subroutine check_collect(routine, width, growth)
    external routine
    integer :: width, growth, pe, i, at
    call routine(dest, source, 2 + growth * me, 0, 0, pes, psync)
    at = 0
    do pe = 0, pes - 1
      do i = 0, 1 + growth * pe
        call expect(at, pe, i, width)
        at = at + 1
      end do
    end do
    call compare()
  end subroutine

  subroutine check_alltoall(routine, width)
    external routine
    integer :: width, i
    call routine(dest, source, 2, 0, 0, pes, psync)
    do i = 0, 2 * pes - 1
      call expect(i, i / 2, 2 * me + mod(i, 2), width)
    end do
    call compare()
  end subroutine

  subroutine check_alltoalls(routine, width)
    external routine
    integer :: width, pe
    call routine(dest, source, 2, 3, 1, 0, 0, pes, psync)
    do pe = 0, pes - 1
      call expect(2 * pe, pe, 3 * me, width)
    end do
    call compare()
  end subroutine
end module
