! Usage: fortran_temporaries SCENARIO
! Arguments for which the compiler passes a temporary. PE 0 acts on PE 1.
program fortran_temporaries
  implicit none
  include 'shmem.fh'
  integer, parameter :: side = 200, large = side * side, rounds = 8
  real(8), save :: u(large), boxes(large, rounds), grid(rounds, large), small_grid(3, 4)
  real(8) :: block_of_heap(large)
  pointer (address, block_of_heap)
  integer, save :: process
  character(20) :: scenario
  integer :: i, status

  call get_command_argument(1, scenario)
  call shmem_init()
  call shpalloc(address, 2 * large, status, 1)
  u = [(i, i = 1, large)]
  process = getpid()
  call shmem_barrier_all()
  if (shmem_my_pe() == 0) then
    select case (scenario)
    case ('get_sections')
      call get_sections()
    case ('get_to_dummy')
      call get_to_dummy()
    case ('put_sections')
      call put_sections()
    case ('put_expressions')
      call put_expressions()
    case ('put_products')
      call put_products()
    case ('put_scalars')
      call put_scalars()
    case ('overlap')
      call overlap()
    case ('remote_dest')
      call shmem_double_put(grid(2, :), u, 4, 1)
    case ('remote_source')
      call shmem_double_get_nbi(u, small_grid(2, :), 4, 1)
    case ('remote_word')
      call shmem_int4_add(process + 1, 1, 1)
    case default
      error stop 'no such scenario'
    end select
    print '(a)', 'ok'
  end if
  call shmem_finalize()

contains

  subroutine check(condition)
    logical :: condition
    if (.not. condition) error stop 90
  end subroutine

  ! Each of PE 1's boxes must begin with u times its number.
  subroutine check_boxes(count)
    integer :: count, round
    call shmem_quiet()
    call shmem_double_get(boxes, boxes, size(boxes), 1)
    do round = 1, rounds
      call check(all(boxes(:count, round) == round * u(:count)))
    end do
  end subroutine

  subroutine get_sections()
    small_grid = 0
    grid = 0
    call shmem_double_get_nbi(small_grid(2, :), u, 4, 1)
    call shmem_get64_nbi(small_grid(3, :), u(7), 1, 1)
    call shmem_getmem_nbi(grid(2, :), u, 8 * large, 1)
    call shmem_quiet()
    call check(all(small_grid(2, :) == u(:4)) .and. all(small_grid(3, :) == [7, 0, 0, 0]))
    call check(all(grid(2, :) == u) .and. all(grid(1, :) == 0))
  end subroutine

  subroutine get_to_dummy()
    small_grid = 0
    call start_get(small_grid(2, :))
    call shmem_quiet()
    call check(all(small_grid(2, :) == u(:4)))
  end subroutine

  subroutine start_get(row)
    real(8) :: row(4)
    call shmem_double_get_nbi(row, u, 4, 1)
  end subroutine

  subroutine put_sections()
    integer :: round
    do round = 1, rounds
      grid(round, :) = round * u
    end do
    do round = 1, rounds
      call shmem_double_put_nbi(boxes(:, round), grid(round, :), large, 1)
    end do
    call check_boxes(large)
  end subroutine

  subroutine put_expressions()
    integer :: round
    do round = 1, rounds
      call shmem_putmem_nbi(boxes(:, round), round * u, 8 * large, 1)
    end do
    call check_boxes(large)
  end subroutine

  ! When it optimises, gfortran puts each product in one static array.
  subroutine put_products()
    real(8), save :: matrix(side, side), diagonal(side, side) = 0
    integer :: round, k
    matrix = reshape(u, shape(matrix))
    do round = 1, rounds
      forall (k = 1:side) diagonal(k, k) = round
      call shmem_put64_nbi(boxes(:, round), matmul(matrix, diagonal), large, 1)
    end do
    call check_boxes(large)
  end subroutine

  subroutine put_scalars()
    integer :: round
    do round = 1, rounds
      call shmem_double_put_nbi(boxes(1, round), round * u(1), 1, 1)
    end do
    call check_boxes(1)
  end subroutine

  ! PE 1 is stopped meanwhile, so a call that waited for it would never return.
  subroutine overlap()
    integer, parameter :: sigcont = 18, sigstop = 19
    call shmem_double_get(block_of_heap, u, large, 1)
    call shmem_integer_get(process, process, 1, 1)
    call kill(process, sigstop)
    do while (state_of(process) /= 'T')
    end do
    call shmem_double_get_nbi(boxes(:, 2), u, large, 1)
    call shmem_double_put_nbi(boxes(:, 1), block_of_heap, large, 1)
    call kill(process, sigcont)
    call shmem_quiet()
    call shmem_double_get(boxes(:, 1), boxes(:, 1), large, 1)
    call check(all(boxes(:, 1) == u) .and. all(boxes(:, 2) == u))
  end subroutine

  character function state_of(pid)
    integer :: pid, unit
    character(40) :: path, number, name
    write (path, '(a, i0, a)') '/proc/', pid, '/stat'
    open (newunit=unit, file=path, action='read')
    read (unit, *) number, name, state_of
    close (unit)
  end function
end program
