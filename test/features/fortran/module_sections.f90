! Array sections through the shmem module. Fortran's own assignment gives the expected values.
program module_sections
  use module_checks
  implicit none
  type particle
    real(8) :: mass
    integer :: id
  end type
  integer, save, target :: a(6, 5, 4), b(6, 5, 4)
  integer :: expected(6, 5, 4), theirs(6, 5, 4), mine(6, 5, 4)
  integer(8), save, target :: signal = 0

  call start()
  call puts()
  call gets()
  call strides_within_sections()
  call temporaries()
  call components_and_strings()
  call logicals()
  call results_of_intrinsics()
  call collectives()
  call waits()
  call finish()

contains
  function pattern(pe)
    integer, intent(in) :: pe
    integer :: pattern(6, 5, 4), i
    pattern = reshape([(1000 * pe + i, i = 1, 120)], shape(pattern))
  end function

  subroutine begin(other)
    integer, intent(in) :: other
    call shmem_barrier_all()
    mine = pattern(me)
    theirs = pattern(other)
    a = mine
    b = 0
    expected = 0
    call shmem_barrier_all()
  end subroutine

  subroutine compare(what)
    character(*), intent(in) :: what
    call shmem_barrier_all()
    call check(all(b == expected), what)
  end subroutine

  subroutine puts()
    call begin(previous)
    call shmem_put(b(2:5, 1:5:2, 4:1:-3), a(6:3:-1, 2:4, 2:3), 24, next)
    expected(2:5, 1:5:2, 4:1:-3) = theirs(6:3:-1, 2:4, 2:3)
    call compare('put between sections')

    call begin(previous)
    call shmem_put(b(1:3, :, 2), a(2, :, :), 7, next)
    expected(1:3, 1:2, 2) = reshape([theirs(2, :, 1), theirs(2, 1, 2)], [3, 2])
    expected(1, 3, 2) = theirs(2, 2, 2)
    call compare('put that ends within a column')

    call begin(previous)
    call shmem_put(b(5, 1, 1), a(1, 1, 2), 8, next)
    call shmem_put(b(3:2, :, 1), a(4:1, 1, 1), 0, next)
    call put_assumed_size(b(:, :, 4), a)
    expected(5:6, 1, 1) = theirs(1:2, 1, 2)
    expected(:, 2, 1) = [theirs(3:6, 1, 2), theirs(1:2, 2, 2)]
    expected(:, 1:2, 4) = theirs(:, 1:2, 1)
    call compare('put from an element')

    call begin(previous)
    call shmem_put_signal(b(3, :, :), a(:, 2:5, 1), 20, signal, 1, SHMEM_SIGNAL_SET, next)
    call check(shmem_signal_wait_until(signal, SHMEM_CMP_EQ, 1) == 1, 'signal')
    expected(3, :, :) = reshape(theirs(:, 2:5, 1), [5, 4])
    call check(all(b == expected), 'the signal follows a section')
  end subroutine

  subroutine put_assumed_size(dest, source)
    integer :: dest(6, *), source(*)
    call shmem_put(dest, source, 12, next)
  end subroutine

  subroutine gets()
    call begin(next)
    call shmem_get(b(6:1:-2, :, 1), a(2:4, :, 3), 15, next)
    call shmem_get_nbi(b(1, :, 2:4), a(1:5:2, 5:1:-1, 1), 15, next)
    call shmem_getmem(b(2:6:2, 1, 4), a(1, 1:3, 1), 12, next)
    call shmem_quiet()
    expected(6:1:-2, :, 1) = theirs(2:4, :, 3)
    expected(1, :, 2:4) = reshape(theirs(1:5:2, 5:1:-1, 1), [5, 3])
    expected(2:6:2, 1, 4) = theirs(1, 1:3, 1)
    call compare('get between sections')
  end subroutine

  subroutine strides_within_sections()
    call begin(previous)
    call shmem_iput(b(2, :, 1), a(3, 2, :), 2, 1, 3, next)
    call shmem_iput(b(6:1:-1, 1, 2), a(1, :, 1), 1, 2, 3, next)
    call shmem_ibput(b(1:4, :, 3), a(:, 1, 1), 7, 3, 3, 2, next)
    call shmem_iget(b(1, :, 4), a(2:6:2, :, 2), 2, 3, 3, previous)
    call shmem_ibget(b(2:3, :, 4), a(5, :, :), 4, 5, 2, 3, previous)
    expected(2, 1:5:2, 1) = theirs(3, 2, 1:3)
    expected(6:4:-1, 1, 2) = theirs(1, 1:5:2, 1)
    expected(1:3, 1, 3) = theirs(1:3, 1, 1)
    expected(4, 2, 3) = theirs(4, 1, 1)
    expected(1:2, 3, 3) = theirs(5:6, 1, 1)
    expected(1, 1:5:2, 4) = theirs(2, 1:3, 2)
    expected(2:3, 1:5:2, 4) = theirs(5, 1:2, 1:3)
    call compare('strides count the elements of a section')
  end subroutine

  ! The arrays are too long to travel within the call that starts their transfer.
  subroutine temporaries()
    integer, parameter :: n = 100000
    integer, pointer :: remote(:, :)
    integer, allocatable :: local(:, :), scribble(:)
    integer :: i
    call shmem_allocate(remote, [n, 2])
    local = reshape([(i, i = 1, 2 * n)], [2, n])
    call shmem_put_nbi(remote(:, 1), local(1, :) + me, n, next)
    scribble = [(-1, i = 1, n)]
    call shmem_put_nbi(remote(:, 2), local(2, :), n, next)
    call shmem_barrier_all()
    call check(all(remote(:, 1) == local(1, :) + previous), 'put_nbi of an expression')
    call check(all(remote(:, 2) == local(2, :)), 'put_nbi of a section')
    call get_through_copy(local(2, :), remote(:, 1), n)
    call shmem_quiet()
    call check(all(local(2, :) == local(1, :) + me), 'get_nbi into the copy of a caller')
    call shmem_deallocate(remote)
  end subroutine

  subroutine get_through_copy(dest, source, n)
    integer :: n, dest(n), source(:)
    call shmem_get_nbi(dest, source, n, next)
  end subroutine

  subroutine components_and_strings()
    type(particle), save, target :: particles(4)
    type(particle), target :: own(4)
    character(5), save, target :: words(3)
    character(:), allocatable :: local(:)
    integer, pointer :: ids(:)
    particles = particle(0, 0)
    own = [particle(0, 1), particle(0, 2), particle(0, 3), particle(0, 4)]
    ids => own%id
    words = '.....'
    local = ['first', 'third']
    call begin(previous)
    call shmem_put(b(1, 1:4, 1), own%id, 4, next)
    call shmem_putmem(b(2, 1:4, 1), ids, 16, next)
    call shmem_iput(particles(1)%id, ids, storage_size(own) / storage_size(ids), 1, 4, next)
    call shmem_put(words(1:3:2), local, 2, next)
    call shmem_put(words(2)(2:3), local(1)(4:5), 1, next)
    expected(1:2, 1:4, 1) = spread(ids, 1, 2)
    call compare('local components')
    call check(all(particles%id == [1, 2, 3, 4] .and. particles%mass == 0), 'remote components')
    call check(all(words == ['first', '.st..', 'third']), 'strings')
    call shmem_get_nbi(own%id, a(1, 1, :), 4, previous)
    call shmem_barrier_all()
    call check(all(ids == theirs(1, 1, :)), 'get into components')
    call shmem_putmem(particles(1:3:2), [particle(1, 7), particle(2, 8)], &
                      2 * storage_size(particles) / 8, next)
    call shmem_barrier_all()
    call check(all(particles%id == [7, 2, 8, 4] .and. particles%mass == [1, 0, 2, 0]), 'type')
  end subroutine

  ! gfortran leaves part of the descriptor unset when such an assignment allocates an array.
  subroutine results_of_intrinsics()
    integer, allocatable :: shaped(:, :), chosen(:)
    call begin(previous)
    shaped = reshape(mine, [6, 5])
    chosen = pack(mine, mod(mine, 30) == mod(mine(1, 1, 1), 30))
    call shmem_put(b(:, :, 1), shaped, 30, next)
    call shmem_put(b(:, :, 2), transpose(shaped(1:5, :)), 5, next)
    call shmem_put(b(1, :, 3), shaped(2, :), 5, next)
    call shmem_put(b(1, 1:4, 4), chosen, 4, next)
    expected(:, :, 1) = theirs(:, :, 1)
    expected(1:5, 1, 2) = theirs(1, :, 1)
    expected(1, :, 3) = theirs(2, :, 1)
    expected(1, 1:4, 4) = theirs(1, 1, :)
    call compare('arrays that an assignment has allocated')
  end subroutine

  subroutine logicals()
    logical, pointer :: flags(:, :)
    logical :: expected(0:2, -1:2)
    call shmem_allocate(flags, [3, 4], lower=[0, -1])
    call check(all(lbound(flags) == [0, -1] .and. ubound(flags) == [2, 2]), 'logical bounds')
    flags = .false.
    expected = .false.
    call shmem_barrier_all()
    call shmem_put(flags(1, 2:0:-2), [.true., .true.], 2, next)
    call put_logicals(flags(2, :), [.true., .false., .true.])
    expected(1, 0:2:2) = .true.
    expected(2, -1:1:2) = .true.
    call shmem_barrier_all()
    call check(all(flags .eqv. expected) .and. flags(2, -1), 'logical sections')
    call shmem_deallocate(flags)
    call check(.not. associated(flags), 'logical deallocation')
  end subroutine

  subroutine put_logicals(dest, source)
    logical :: dest(:), source(0:*)
    call shmem_put(dest, source, 3, next)
  end subroutine

  subroutine collectives()
    integer :: pe
    call begin(1)
    call shmem_broadcast(world, b(1, :, 1), a(2, :, 2), 5, 1)
    call shmem_sum_reduce(world, b(2, :, 1), a(3, 5:1:-1, 1), 5)
    call shmem_fcollect(world, b(3:4, 1:3, 1), a(1, 1:2, 1), 2)
    call shmem_collect(world, b(1, :, 2:3), a(1, :, 1), me + 1)
    call shmem_alltoall(world, b(5, :, 1), a(1, :, 1), 1)
    call shmem_alltoalls(world, b(6, :, 1), a(1, :, 1), 2, 1, 1)
    expected(1, :, 1) = theirs(2, :, 2)
    expected(2, :, 1) = 3 * theirs(3, 5:1:-1, 1)
    expected(3:4, 1:3, 1) = reshape([(1000 * pe + [1, 7], pe = 0, 2)], [2, 3])
    expected(1, :, 2) = [1, 1001, 1007, 2001, 2007]
    expected(1, 1, 3) = 2013
    expected(5, 1:3, 1) = [(1000 * pe + 1 + 6 * me, pe = 0, 2)]
    expected(6, 1:5:2, 1) = expected(5, 1:3, 1)
    call compare('collectives on sections')

    call shmem_max_reduce(world, a(2, :, :), a(2, :, :), 20)
    mine(2, :, :) = theirs(2, :, :) + 1000
    call check(all(a == mine), 'reduction in place')
  end subroutine

  subroutine waits()
    integer :: found(4)
    call begin(next)
    call shmem_atomic_set(b(2, 4, 1), 7, next)
    call check(shmem_wait_until_any(b(2, 5:1:-1, 1), 5, SHMEM_CMP_NE, 0) == 2, 'any of a row')
    call check(shmem_test_any(b(3, :, 1), 5, SHMEM_CMP_NE, 0) == 0, 'gaps are not watched')
    call shmem_barrier_all()
    call shmem_atomic_set(b(2, 2, 1), 5, next)
    call shmem_wait_until_all_vector(b(2, 2:4:2, 1), 2, SHMEM_CMP_EQ, [5, 7])
    found = -1
    call check(shmem_test_some(b(2, 4:2:-2, 1), 2, found(1:3:2), SHMEM_CMP_GT, 0) == 2, 'some')
    call check(all(found == [1, -1, 2, -1]), 'the positions of some')
  end subroutine
end program
