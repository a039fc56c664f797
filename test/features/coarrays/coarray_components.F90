! Allocatable and pointer components, which have another size and address on each image.
! The types are in a module, because gfortran 11 to 14 crash if the program defines them.
module containers
  implicit none
  type leaf
    integer, allocatable :: values(:)
  end type
  type tree
    integer :: tag
    integer, allocatable :: a(:), scalar
    real(8), allocatable :: matrix(:, :)
    type(leaf), allocatable :: leaves(:)
  end type
  type view
    integer, pointer :: p(:) => null()
    integer, pointer :: one => null()
  end type
end module

program coarray_components
  use coarray_checks
  use containers
  implicit none
  type(tree) :: x[*]
  type(view) :: v[*]
  integer :: i

  call find_neighbours()
  call arrays()
  call scalars()
  call nested()
  call reallocation()
  call in_allocatable_coarrays()
  call pointers()
  call busy_owner()
  call finish()
contains
  subroutine arrays()
    integer :: got(3)
    if (mod(me, 2) == 1) allocate (x%a(1))
    sync all
    do i = 1, n
      call check(allocated(x[i]%a) .eqv. mod(i, 2) == 1, 'allocated() on another image')
    end do
    sync all
    if (allocated(x%a)) deallocate (x%a)
    ! gfortran 11 crashes if only some of the lower bounds are given.
    allocate (x%a(-me:10 * me), x%matrix(1:me + 2, 0:3))
    do i = -me, 10 * me
      x%a(i) = 100 * me + i
    end do
    x%matrix(:, :) = 0
    sync all
    call check(x[next]%a(-next) == 99 * next, 'lower bound of the owner')
    call check(x[next]%a(10 * next) == 110 * next, 'upper bound of the owner')
    got = x[next]%a(7:1:-3)
    call check(all(got == 100 * next + [7, 4, 1]), 'negative stride')
    got = x[next]%a(10 * next - 2:)
    call check(all(got == 110 * next - [2, 1, 0]), 'open end')
    got = x[next]%a(:2 - next)
    call check(all(got == 99 * next + [0, 1, 2]), 'open start')
    x[next]%matrix(2, :) = [1, 2, 3, 4] * me
    x[next]%tag = me
    sync all
    call check(all(x%matrix(2, :) == [1, 2, 3, 4] * previous), 'row')
    call check(sum(x%matrix) == 10 * previous, 'elements beside the row')
    call check(x%tag == previous, 'plain component')
    sync all
  end subroutine

  subroutine scalars()
    call check(.not. allocated(x[next]%scalar), 'scalar before allocate')
    sync all
    allocate (x%scalar)
    sync all
    x[next]%scalar = me
    sync all
    call check(allocated(x[next]%scalar), 'scalar after allocate')
    call check(x%scalar == previous, 'put to a scalar')
    call check(x[next]%scalar == me, 'get of a scalar')
    sync all
  end subroutine

  subroutine nested()
    allocate (x%leaves(me + 1))
    do i = 1, me
      allocate (x%leaves(i)%values(i + me))
      x%leaves(i)%values(:) = 10 * me + i
    end do
    sync all
    call check(x[next]%leaves(next)%values(2 * next) == 11 * next, 'nested get')
    call check(allocated(x[next]%leaves(next)%values), 'nested, allocated')
    call check(.not. allocated(x[next]%leaves(next + 1)%values), 'nested, not allocated')
    sync all
    x[next]%leaves(1)%values(2:) = -me
    sync all
    call check(x%leaves(1)%values(1) == 10 * me + 1, 'beside a nested put')
    call check(all(x%leaves(1)%values(2:) == -previous), 'nested put')
    sync all
  end subroutine

  subroutine reallocation()
    integer, allocatable :: got(:)
    real(8), allocatable :: matrix(:, :)
    integer :: image
    do image = 1, n
      got = x[image]%a
      call check(size(got) == 11 * image + 1, 'size after a get')
      call check(all(got == [(100 * image + i, i = -image, 10 * image)]), 'values after a get')
    end do
    got = x[next]%a(2:6:2)
    call check(lbound(got, 1) == 1 .and. size(got) == 3, 'bounds after a get of a section')
    matrix = x[next]%matrix
    call check(all(shape(matrix) == [next + 2, 4]), 'shape after a get')
    sync all
    ! Nobody may remember where the component used to be.
    deallocate (x%a)
    allocate (x%a(300000 + me))
    x%a(:) = -me
    sync all
    got = x[next]%a
    call check(size(got) == 300000 + next .and. all(got == -next), 'component allocated again')
    sync all
  end subroutine

  subroutine in_allocatable_coarrays()
    type(leaf), allocatable :: many(:)[:]
    integer, allocatable :: later(:)[:]
    allocate (many(3)[*])
    allocate (many(2)%values(1000 * me))
    ! Components of unequal sizes must not shift a later coarray.
    allocate (later(2)[*])
    many(2)[next]%values(1000 * next) = me
    later(2)[next] = me
    sync all
    call check(many(2)%values(1000 * me) == previous, 'component of an element')
    call check(later(2) == previous, 'coarray allocated after a component')
    sync all
    deallocate (many)
  end subroutine

  subroutine pointers()
    integer, target, save :: static(6)
    integer, target :: on_stack(6), single
    integer, target, allocatable :: on_heap(:)
    allocate (on_heap(100000 + me))
    v%p => static
    call use_target(static)
    v%p => on_stack
    call use_target(on_stack)
    v%p => on_heap
    call use_target(on_heap)
    on_stack = 0
    v%p => on_stack(5:1:-2)
    call use_target(on_stack(5:1:-2))
    call check(all(on_stack(2::2) == 0), 'between the elements of a strided target')
    single = 0
    v%one => single
    sync all
    v[next]%one = me
    sync all
    call check(v%one == previous, 'scalar target')
  end subroutine

  subroutine use_target(values)
    integer, target, volatile :: values(:)
    integer :: got(2)
    values = [(10 * me + i, i = 1, size(values))]
    sync all
    got = v[next]%p(1:2)
    call check(all(got == 10 * next + [1, 2]), 'get through a pointer')
    v[next]%p(3:) = -me
    sync all
    call check(values(2) == 10 * me + 2 .and. all(values(3:) == -previous), 'put through a pointer')
    sync all
  end subroutine

  ! Image 1 must be done long before the last image makes its next coarray call.
  subroutine busy_owner()
    integer, target, save :: plain(2)
    integer(int64) :: start, now, rate
    plain = me
    v%p => plain
    sync all
    if (me == 1) then
      call system_clock(start, rate)
      call check(x[n]%a(1) == -n, 'get from a busy image')
      v[n]%p(2) = 77
      call check(v[n]%p(2) == 77, 'put to a busy image')
      call system_clock(now)
      call check(now - start < rate, 'access waited for the owner')
    else if (me == n) then
      call compute(1.5)
    end if
    sync all
  end subroutine
end program
