! Long arrays that their owner must store or read, on both sides of the size at which they begin to
! travel by rendezvous. All images transfer at once.
module coarray_bulk_types
  implicit none
  type holder
    integer, allocatable :: values(:)
    real(8), allocatable :: reals(:)
    integer, pointer :: alias(:)
  end type
  type slab
    integer :: values(20000)
  end type
  type(holder) :: box[*]
  type(slab) :: fixed[*]
  integer, allocatable, target :: plain(:)[:]
end module

program coarray_bulk
  use coarray_checks
  use coarray_bulk_types
  implicit none
  integer, parameter :: lengths(3) = [8191, 8192, 100000]
  integer, allocatable :: local(:), series(:)
  integer :: which, length, i

  call find_neighbours()
  call long_scalar()
  do which = 1, size(lengths)
    length = lengths(which)
    if (which > 1) deallocate (box%values, box%reals, plain)
    allocate (box%values(2 * length), box%reals(length), plain(2 * length)[*])
    box%alias => plain
    series = [(i, i=1, length)]
    call components()
    call plain_coarray()
    call copies()
  end do
  call while_owner_computes()
  call finish()
  ! Image 1 reads while the others stop.
  do i = 1, merge(5, 0, me == 1)
    local = box[n]%values(:length)
    call check(all(local == series + n), 'a component of an image that is stopping')
  end do

contains
  subroutine components()
    box%values = 0
    sync all
    local = series + me
    box[next]%values(1) = -1
    box[next]%values(:length) = local
    local = 0
    box[next]%values(2) = -2
    local(:) = box[next]%values(:length)
    call check(local(2) == -2 .and. count(local == series + me) == length - 1, 'their order')
    box[next]%reals(:) = series
    sync all
    call check(all(box%values(3:length) == series(3:) + previous), 'a long assignment')
    call check(all(box%values(length + 1:) == 0), 'what lies beyond it')
    call check(all(box%reals == series), 'a conversion')
    sync all
    box[next]%values(2::2) = series(length:1:-1)
    local(:) = box[next]%values(2 * length:2:-2)
    call check(all(local == series), 'strides on both sides')
    sync all
  end subroutine

  subroutine plain_coarray()
    local = series * me
    plain(length + 1:)[next] = local
    sync all
    call check(all(plain(length + 1:) == series * previous), 'a plain coarray')
    local = plain(length + 1:)[next]
    call check(all(local == series * me), 'a reference to a plain coarray')
    local(:) = box[next]%alias(length + 1:)
    call check(all(local == series * me), 'a pointer into a coarray')
    sync all
  end subroutine

  subroutine copies()
    type(holder) :: copy
    box%values(:length) = series + me
    nullify (box%alias)
    sync all
    copy = box[next]
    call check(all(copy%values(:length) == series + next), 'a whole structure')
    sync all
    box[next]%values(length + 1:) = box[previous]%values(:length)
    local(:) = box[next]%values(length + 1:)
    call check(all(local == series + previous), 'from one image to another')
    sync all
  end subroutine

  ! The last image makes no call until the first has finished.
  subroutine while_owner_computes()
    integer(atomic_int_kind), volatile, save :: is_done[*] = 0
    if (me == 1) then
      box[n]%reals(:) = series + 0.5d0
      local(:) = box[n]%reals(:)
      call check(all(local == series), 'an owner that computes')
      call atomic_define(is_done[n], 1)
    end if
    do while (me == n .and. is_done == 0)
    end do
  end subroutine

  subroutine long_scalar()
    type(slab), save :: own
    own%values = [(i * me, i=1, size(own%values))]
    fixed[next] = own
    sync all
    call check(all(fixed%values * me == own%values * previous), 'assigning a long scalar')
    own = fixed[next]
    call check(all(own%values == [(i * me, i=1, size(own%values))]), 'reading a long scalar')
  end subroutine
end program
