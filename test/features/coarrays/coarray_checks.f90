! What the coarray programs share: the images as a ring, and a verdict on each value.
module coarray_checks
  use iso_fortran_env
  implicit none
  integer, protected :: me, n, next, previous
contains
  ! Numbers the ring in the current team.
  subroutine find_neighbours()
    me = this_image()
    n = num_images()
    next = modulo(me, n) + 1
    previous = modulo(me - 2, n) + 1
  end subroutine

  subroutine check(is_right, what)
    logical, intent(in) :: is_right
    character(*), intent(in) :: what
    if (is_right) return
    write (error_unit, '(a, i0, a, i0, 2a)') 'image ', me, ' of ', n, ': wrong: ', what
    error stop 1
  end subroutine

  subroutine finish()
    sync all
    print '(a)', 'ok'
  end subroutine

  ! Keeps this image busy without a coarray call.
  subroutine compute(seconds)
    real, intent(in) :: seconds
    integer(int64) :: start, now, rate
    call system_clock(start, rate)
    do
      call system_clock(now)
      if (now - start >= seconds * rate) exit
    end do
  end subroutine
end module
