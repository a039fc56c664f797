! Usage: fortran_runtime SCENARIO
program fortran_runtime
  use fortran_checks
  implicit none
  include 'shmemx.fh'
  character(20) :: scenario
  integer :: words(*), status
  pointer (address, words)

  call get_command_argument(1, scenario)
  call shmem_init()
  call begin(scenario)
  select case (scenario)
  case ('queries')
    call queries()
  case ('heap')
    call heap()
  case ('locks')
    call locks()
  case ('threads')
    call threads()
  case ('stop')
    call shmem_putmem(dest, source, 1, next)
    print '(a)', 'ok'
    stop
  case ('global_exit')
    print '(a)', 'ok'
    call shmem_barrier_all()
    if (me == 0) call shmem_global_exit(5)
    call shmem_barrier_all()
  case ('negative_count')
    call shmem_putmem(dest, source, -2, next)
  case ('allocatable')
    call put_to_allocatable()
  case ('heap_abort')
    call shpalloc(address, -1, status, 1)
  case default
    error stop 'no such scenario'
  end select
  call shmem_finalize()
  print '(a)', 'ok'

contains

  subroutine queries()
    integer :: major, minor, my_pe, num_pes
    integer(1), allocatable :: private(:)
    integer(1) :: theirs(2)
    pointer (mapped, theirs)
    character(SHMEM_MAX_NAME_LEN) :: name
    character(2) :: short_names(2) = 'xx'
    real(8) :: before

    call shmem_info_get_version(major, minor)
    call check(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION)
    call shmem_info_get_name(name)
    call shmem_info_get_name(short_names(1))
    call check(name == SHMEM_VENDOR_STRING .and. all(short_names == [name(1:2), 'xx']))
    call check(my_pe() == me .and. num_pes() == pes)

    allocate (private(1))
    call check(logical(shmem_pe_accessible(next) .and. .not. shmem_pe_accessible(pes), 4))
    call check(logical(shmem_addr_accessible(source, next), 4))
    call check(logical(.not. shmem_addr_accessible(private, next), 4))
    mapped = shmem_ptr(source, me)
    call check(theirs(2) == byte_of(me, 2))

    call shmem_udcflush()
    call shmem_udcflush_line(source)
    call shmem_set_cache_inv()
    call shmem_set_cache_line_inv(source)
    call shmem_clear_cache_inv()
    call shmem_clear_cache_line_inv(source)
    call check(source(1) == byte_of(me, 1))

    before = shmemx_wtime()
    call shmem_barrier(0, 0, pes, psync)
    call check(shmemx_wtime() > before)
  end subroutine

  subroutine heap()
    integer :: fetched
    call shpalloc(address, 0, status, 0)
    call check(status == -1)
    call shpalloc(address, huge(0), status, 0)
    call check(status == -2)
    call shpalloc(address, 10, status, 0)
    call check(status == 0)
    words(10) = me
    call shpclmove(address, 100000, status, 0)
    call check(status >= 0)
    call shmem_integer_get(fetched, words(10), 1, next)
    call check(fetched == next)

    call shpdeallc(address + 4, status, 0)
    call check(status == -5)
    call shpdeallc(loc(fetched), status, 0)
    call check(status == -3)
    call shpdeallc(address, status, 0)
    call check(status == 0)
    call shpdeallc(address, status, 0)
    call check(status == -4)
  end subroutine

  subroutine threads()
    integer, save :: box = -1, flag = 0
    call shmemx_thread_register()
    call shmem_integer_put(box, me, 1, next)
    call shmemx_thread_fence()
    call shmem_int4_set(flag, 1, next)
    call shmemx_thread_quiet()
    call check(shmem_int4_fetch(flag, next) == 1)
    call shmem_int4_wait_until(flag, SHMEM_CMP_EQ, 1)
    call check(shmem_int4_fetch(box, me) == modulo(me - 1, pes))
    call shmemx_thread_unregister()
  end subroutine

  ! The lock is a default integer, and its neighbours are the program's.
  subroutine locks()
    integer, save :: cells(3) = [-1, 0, -1], total = 0
    integer :: i, seen
    do i = 1, 50
      if (mod(i, 2) == 0) then
        call shmem_set_lock(cells(2))
      else
        do while (shmem_test_lock(cells(2)) /= 0)
        end do
      end if
      call shmem_integer_get(seen, total, 1, 0)
      call shmem_integer_put(total, seen + 1, 1, 0)
      call shmem_fence()
      call shmem_clear_lock(cells(2))
    end do
    call shmem_barrier_all()
    call check(shmem_int4_fetch(total, 0) == 50 * pes .and. all(cells == [-1, 0, -1]))
  end subroutine

  subroutine put_to_allocatable()
    integer(1), allocatable :: private(:)
    allocate (private(1))
    call shmem_putmem(private, source, 1, next)
  end subroutine
end program
