! Static and allocatable coarrays: cobounds, lifetimes, dummies and derived types.
module stored
  implicit none
  type point
    integer :: id = -1
    real(8) :: place(3) = 0
  end type
  type, extends(point) :: particle
    integer :: charge = 0
  end type
  type holder
    integer, allocatable :: values(:)[:]
  end type
  integer :: in_module(3)[*] = [7, 8, 9]
end module

program coarray_storage
  use coarray_checks
  use stored
  implicit none
  call find_neighbours()
  call static_coarrays()
  call cobounds()
  call allocation()
  call moves()
  call automatic_deallocation()
  call dummies()
  call derived_types()
  call polymorphism()
  call finish()
contains
  subroutine static_coarrays()
    integer, save :: scalar[*], large(300000)[*]
    sync all
    call check(all(in_module(:)[next] == [7, 8, 9]), 'initial value')
    scalar[next] = me
    large(300000)[next] = -me
    sync all
    call check(scalar == previous, 'static scalar')
    call check(large(300000) == -previous, 'end of a large static coarray')
  end subroutine

  subroutine cobounds()
    integer, save :: grid[0:1, -1:*]
    integer, allocatable :: cube(:)[:, :, :]
    integer :: image, at(3)
    allocate (cube(-1:1)[2:3, 1, 5:*])
    grid = me
    cube = 10 * me
    sync all
    call check(all(lcobound(grid) == [0, -1]), 'lcobound')
    call check(all(ucobound(grid) == [1, (n - 1) / 2 - 1]), 'ucobound')
    call check(all(this_image(grid) == [mod(me - 1, 2), (me - 1) / 2 - 1]), 'this_image(grid)')
    call check(image_index(grid, [1, 7]) == 0, 'image_index beyond the last image')
    do image = 1, n
      at = [2 + mod(image - 1, 2), 1, 5 + (image - 1) / 2]
      call check(image_index(cube, at) == image, 'image_index')
      call check(cube(-1)[at(1), at(2), at(3)] == 10 * image, 'corank 3')
      call check(grid[at(1) - 2, at(3) - 6] == image, 'corank 2')
    end do
    sync all
  end subroutine

  subroutine allocation()
    integer, allocatable :: a(:)[:], b(:, :)[:], scalar[:], empty(:)[:]
    integer :: round, status
    allocate (scalar[*], source=me)
    allocate (empty(0)[*])
    call check(allocated(empty) .and. size(empty) == 0, 'coarray of no elements')
    sync all
    call check(scalar[next] == next, 'source=')
    do round = 1, 6
      status = -1
      allocate (a(7**round)[*], stat=status)
      call check(status == 0, 'stat= of allocate')
      if (allocated(b)) deallocate (b)
      allocate (b(0:round, -2:2)[*])
      a(7**round)[next] = me + round
      b(round, -2)[next] = -me
      sync all
      call check(a(7**round) == previous + round, 'last element')
      b(0, 2)[next] = me
      status = -1
      deallocate (a, stat=status)
      call check(status == 0 .and. .not. allocated(a), 'stat= of deallocate')
      call check(b(round, -2) == -previous, 'a coarray outlives an older one')
      call check(b(0, 2) == previous, 'deallocate synchronizes')
    end do
  end subroutine

  subroutine moves()
    integer, allocatable :: from(:)[:], to(:)[:]
    allocate (from(2:5)[*], to(100)[*])
    from = me
    call move_alloc(from, to)
    call check(.not. allocated(from) .and. lbound(to, 1) == 2, 'bounds after move_alloc')
    sync all
    call check(all(to(:)[next] == next), 'values after move_alloc')
    sync all
  end subroutine

  subroutine automatic_deallocation()
    integer :: round
    ! Each return frees the coarray, so that the next call can allocate it again.
    do round = 1, 20
      call use_a_local_coarray(round)
    end do
    block
      integer, allocatable :: inner[:]
      allocate (inner[*])
      inner[next] = me
      sync all
      call check(inner == previous, 'coarray of a block')
    end block
  end subroutine

  subroutine use_a_local_coarray(round)
    integer, intent(in) :: round
    integer, allocatable :: local(:)[:]
    call check(.not. allocated(local), 'a local coarray starts unallocated')
    allocate (local(2**20)[*])
    local(round)[next] = me + round
    sync all
    call check(local(round) == previous + round, 'local coarray')
  end subroutine

  subroutine dummies()
    integer, save :: table(4, 3)[*]
    integer, allocatable :: made(:)[:]
    table = 0
    sync all
    call set_assumed(table(1:3:2, 3))
! From version 15, gfortran does not tell the library where in its coarray such a dummy begins.
#if __GNUC__ < 15
    call set_explicit(table(:, 2))
    call set_scalar(table(4, 1))
    sync all
    call check(all(table(:, 1) == [0, 0, 0, 3] * previous), 'scalar dummy')
    call check(all(table(:, 2) == [0, 1, 1, 0] * previous), 'explicit-shape dummy')
#endif
    sync all
    call check(all(table(:, 3) == [0, 0, 2, 0] * previous), 'assumed-shape dummy')
    call make(made)
    sync all
    call check(made(3)[next] == next, 'allocatable dummy')
    sync all
  end subroutine

  subroutine set_explicit(x)
    integer :: x(4)[*]
    x(2:3)[next] = me
  end subroutine

  subroutine set_assumed(x)
    integer :: x(:)[0:*]
    x(2)[next - 1] = 2 * me
  end subroutine

  subroutine set_scalar(x)
    integer :: x[*]
    x[next] = 3 * me
  end subroutine

  subroutine make(x)
    integer, allocatable :: x(:)[:]
    allocate (x(3)[*])
    x = me
  end subroutine

  subroutine derived_types()
    type(point), save :: one[*]
    type(point), allocatable :: many(:)[:]
    type(holder), save :: box
    type(point) :: got
    allocate (many(4)[*])
    allocate (box%values(2)[*])
    sync all
    got = point(me, [1, 2, 3] * me)
    one[next] = got
    many(3)[next]%place(2) = me
    box%values(2)[next] = me
    sync all
    call check(one%id == previous .and. all(one%place == [1, 2, 3] * previous), 'whole object')
    got = many(3)[next]
    call check(got%id == -1 .and. all(got%place == [0, me, 0]), 'default initialization')
    call check(box%values(2) == previous, 'coarray component')
    deallocate (box%values)
  end subroutine

  subroutine polymorphism()
    class(point), allocatable :: thing[:]
    allocate (particle :: thing[*])
    thing%id = me
    sync all
    call check(thing[next]%id == next, 'polymorphic coarray')
    call check(same_type_as(thing, particle()), 'dynamic type')
    deallocate (thing)
  end subroutine
end program
