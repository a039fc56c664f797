! Whole structures with allocatable components: copying, broadcasting and deallocating them.
module coarray_structures_types
  implicit none
  type leaf
    real, allocatable :: weights(:)
  end type
  type tree
    integer :: id
    integer, allocatable :: values(:, :), never(:), scalar
    type(leaf), allocatable :: leaves(:)
  end type
  type two
    integer, allocatable :: first(:), second(:)
  end type
  type(tree) :: whole[*]
  type(two) :: pair[*]
  type(two), allocatable :: brief[:]
end module

program coarray_structures
  use coarray_checks
  use coarray_structures_types
  implicit none
  integer :: i

  call find_neighbours()
  whole%id = me
  allocate (whole%values(1:me, 0:2), whole%scalar, whole%leaves(2))
  whole%values = 10 * me
  whole%scalar = -me
  do i = 1, 2
    allocate (whole%leaves(i)%weights(i + me))
    whole%leaves(i)%weights = i * me
  end do
  sync all
  call copy_from(next)
  call copy_from(me)
  sync all
  call check(all(whole%values == 10 * me), 'a copy shares no memory with the original')
  call after_move_alloc()
  call frees_what_move_alloc_gave()
  call broadcast_unallocated()
  call deallocate_while_read()
  call finish()

contains
  subroutine after_move_alloc()
    integer, allocatable :: moved(:)
    type(tree) :: copy
    sync all
    allocate (moved(5), source=me)
    call move_alloc(moved, whole%never)
    sync all
    copy = whole[next]
    call check(all(copy%never == next), 'a component from MOVE_ALLOC')
    sync all
    deallocate (whole%never, whole%scalar)
    pair%first = [1, 2, 3] * me
    sync all
    pair%second = pair[next]%first
    call check(all(pair%second == [1, 2, 3] * next), 'a component that an assignment allocates')
  end subroutine

  ! If DEALLOCATE has freed the block, malloc soon hands it out again.
  subroutine frees_what_move_alloc_gave()
    use iso_c_binding, only: c_intptr_t
    integer, allocatable :: moved(:)
    integer(c_intptr_t) :: places(20)
    do i = 1, size(places)
      allocate (moved(10))
      places(i) = loc(moved)
      call move_alloc(moved, whole%never)
      deallocate (whole%never)
    end do
    call check(any(places(2:) == places(:size(places) - 1)), 'DEALLOCATE after MOVE_ALLOC')
  end subroutine

  subroutine broadcast_unallocated()
    type(two) :: some
    some%first = [me, me]
    call co_broadcast(some, 1)
    call check(all(some%first == 1) .and. .not. allocated(some%second), 'CO_BROADCAST')
  end subroutine

  ! Image 1 is late, and only the last image has anything to deallocate.
  subroutine deallocate_while_read()
    integer :: total
    allocate (brief[*])
    if (me == n) brief%first = [(i, i=1, 100)]
    sync all
    total = 0
    do i = 1, merge(100, 0, me == 1)
      total = total + brief[n]%first(i)
    end do
    deallocate (brief)
    call check(total == merge(5050, 0, me == 1), 'DEALLOCATE waits before it frees a component')
  end subroutine

  subroutine copy_from(image)
    integer, intent(in) :: image
    type(tree) :: copy
    type(leaf) :: part
    copy = whole[image]
    call check(copy%id == image .and. copy%scalar == -image, 'scalar components')
    call check(all(ubound(copy%values) == [image, 2]), 'bounds of a component')
    call check(all(copy%values == 10 * image), 'values of a component')
    call check(.not. allocated(copy%never), 'a component that is not allocated')
    call check(size(copy%leaves(2)%weights) == 2 + image, 'size of a nested component')
    call check(all(copy%leaves(2)%weights == 2 * image), 'values of a nested component')
    copy%values = 0
    part = whole[image]%leaves(1)
    call check(size(part%weights) == 1 + image .and. all(part%weights == image), 'a nested structure')
  end subroutine
end program
