! A reference to a whole structure of another image copies its allocatable components.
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
  type(tree) :: whole[*]
end module

program coarray_structures
  use coarray_checks
  use coarray_structures_types
  implicit none
  integer :: i

  call find_neighbours()
  whole%id = me
  allocate (whole%values(me, 0:2), whole%scalar, whole%leaves(2))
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
  call finish()

contains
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
