! Every image makes more small assignments than fit the batches that may be on their way at once.
module coarray_floods_types
  implicit none
  type holder
    integer, allocatable :: values(:, :)
    integer, pointer :: alias(:, :)
  end type
  type(holder) :: box[*]
  integer, allocatable, target :: plain(:, :)[:]
end module

program coarray_floods
  use coarray_checks
  use coarray_floods_types
  implicit none
  integer :: count, i, image, length

  call find_neighbours()
  ! Checking makes a round trip of each assignment.
  call get_environment_variable('SHMEM_CHECK', length=length)
  count = merge(50, 8000, length > 0)
  allocate (box%values(count, n), plain(count, n)[*])
  box%alias => plain
  sync all
  do i = 1, count
    do image = 1, n
      box[image]%values(i, me) = 0
      box[image]%values(i, me) = i * me
    end do
  end do
  do i = 1, count
    do image = 1, n
      plain(i, me)[image] = 0
      plain(i, me)[image] = i + me
    end do
  end do
  box[next]%alias(1, me) = -1
  call check(plain(1, me)[next] == -1, 'its own write through a pointer')
  plain(1, me)[next] = 1 + me
  call check(box[next]%values(count, me) == count * me, 'its own last write to a component')
  call check(plain(count, me)[next] == count + me, 'its own last write')
  sync all
  do image = 1, n
    call check(all(box%values(:, image) == [(i * image, i=1, count)]), 'all writes to a component')
    call check(all(plain(:, image) == [(i + image, i=1, count)]), 'all writes')
  end do
  call finish()
end program
