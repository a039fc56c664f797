! Usage: coarrays SECONDS KERNEL BYTES [KERNEL BYTES]...
!
! Times each kernel on two images for about SECONDS, and checks what it did. For each, image 1
! prints "bench: " and the nanoseconds of one operation. Times include a closing sync all.
program coarrays
  use iso_fortran_env
  implicit none
  integer, parameter :: edge = 256
  type holder
    real(real64), allocatable :: values(:)
  end type
  type(holder) :: box[*]
  real(real64), allocatable :: remote(:)[:], local(:), plate(:, :)[:]
  integer :: word[*]
  integer(atomic_int_kind) :: counter[*]
  type(event_type) :: ball[*]
  character(32) :: kernel, text
  real(real64) :: budget, seconds
  integer :: me, argument, bytes, laps

  me = this_image()
  if (num_images() /= 2) error stop 'coarrays: this needs two images'
  call get_command_argument(1, text)
  read (text, *) budget
  allocate (plate(edge, edge)[*])

  do argument = 2, command_argument_count(), 2
    call get_command_argument(argument, kernel)
    call get_command_argument(argument + 1, text)
    read (text, *) bytes
    allocate (remote(bytes / 8)[*], local(bytes / 8), box%values(bytes / 8))
    ! The first lap makes connections and touches pages, so its time is not used.
    seconds = time_laps(1)
    laps = 1
    do
      seconds = time_laps(laps)
      call co_broadcast(seconds, 1)
      if (seconds > budget / 2 .or. laps > 10**8) exit
      laps = ceiling(laps * min(10.0_real64, budget / max(seconds, 1e-9_real64)))
    end do
    if (me == 1) print '(a, f0.3)', 'bench: ', 1e9_real64 * seconds / laps
    flush (output_unit)
    deallocate (remote, local, box%values)
  end do
contains
  real(real64) function time_laps(laps)
    integer, intent(in) :: laps
    integer(int64) :: start, finish, rate, total
    word = me
    counter = 0
    plate = 0
    remote = me
    box%values = me
    local = -laps
    sync all
    call system_clock(start, rate)
    call run(laps, total)
    sync all
    call system_clock(finish)
    time_laps = real(finish - start, real64) / rate
    if (.not. is_right(laps, total)) then
      print '(a)', 'bench: wrong'
      flush (output_unit)
      error stop 1
    end if
  end function

  ! `total` adds up the values that the kernel has read.
  subroutine run(laps, total)
    integer, intent(in) :: laps
    integer(int64), intent(out) :: total
    real(real64) :: term
    integer :: lap, got
    total = 0
    select case (kernel)
    case ('assign')
      do lap = 1, merge(laps, 0, me == 1)
        word[2] = lap
      end do
    case ('atomic_add')
      do lap = 1, merge(laps, 0, me == 1)
        call atomic_add(counter[2], 1)
      end do
    case ('read')
      do lap = 1, merge(laps, 0, me == 1)
        got = word[2]
        total = total + got
      end do
    case ('row')
      do lap = 1, laps
        plate(2, 2:edge - 1) = lap
        plate(edge, 2:edge - 1)[3 - me] = plate(2, 2:edge - 1)
        sync images (3 - me)
      end do
    case ('event')
      do lap = 1, laps
        if (me == 1) event post (ball[2])
        event wait (ball)
        if (me == 2) event post (ball[1])
      end do
    case ('sync_all')
      word[3 - me] = laps
      do lap = 1, laps
        sync all
      end do
      total = word
    case ('co_sum')
      do lap = 1, laps
        term = me
        call co_sum(term)
        total = total + int(term)
      end do
    case ('put')
      do lap = 1, merge(laps, 0, me == 1)
        remote(:)[2] = local
      end do
    case ('get')
      do lap = 1, merge(laps, 0, me == 1)
        call get(local, size(local))
      end do
    case ('component_put')
      do lap = 1, merge(laps, 0, me == 1)
        box[2]%values(:) = local
      end do
    case ('component_get')
      do lap = 1, merge(laps, 0, me == 1)
        local(:) = box[2]%values
      end do
    case default
      error stop 'coarrays: no such kernel'
    end select
  end subroutine

  ! OpenCoarrays takes hundreds of times as long if the left side is allocatable.
  subroutine get(dest, length)
    integer, intent(in) :: length
    real(real64), intent(out) :: dest(length)
    dest = remote(:)[2]
  end subroutine

  logical function is_right(laps, total)
    integer, intent(in) :: laps
    integer(int64), intent(in) :: total
    integer :: posts
    select case (kernel)
    case ('assign')
      is_right = me == 1 .or. word == laps
    case ('atomic_add')
      is_right = me == 1 .or. counter == laps
    case ('read')
      is_right = me == 2 .or. total == 2_int64 * laps
    case ('row')
      is_right = all(plate(edge, 2:edge - 1) == laps) .and. count(plate /= 0) == 2 * (edge - 2)
    case ('event')
      call event_query(ball, posts)
      is_right = posts == 0
    case ('sync_all')
      is_right = total == laps
    case ('co_sum')
      is_right = total == 3_int64 * laps
    case ('put')
      is_right = me == 1 .or. all(remote == -laps)
    case ('component_put')
      is_right = me == 1 .or. all(box%values == -laps)
    case default
      is_right = me == 2 .or. all(local == 2)
    end select
  end function
end program
