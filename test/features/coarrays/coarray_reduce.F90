! co_reduce calls the program's function, whose calling convention depends on its type.
module operators
  use iso_fortran_env
  implicit none
  integer, parameter :: widest = maxval(integer_kinds)
contains
  pure integer(1) function add_i1(a, b) result(c)
    integer(1), intent(in) :: a, b
    c = a + b
  end function

  pure integer(1) function add_i1_value(a, b) result(c)
    integer(1), value :: a, b
    c = a + b
  end function

  pure integer(2) function add_i2(a, b) result(c)
    integer(2), intent(in) :: a, b
    c = a + b
  end function

  pure integer(2) function add_i2_value(a, b) result(c)
    integer(2), value :: a, b
    c = a + b
  end function

  pure integer(4) function add_i4(a, b) result(c)
    integer(4), intent(in) :: a, b
    c = a + b
  end function

  pure integer(4) function add_i4_value(a, b) result(c)
    integer(4), value :: a, b
    c = a + b
  end function

  pure integer(8) function add_i8(a, b) result(c)
    integer(8), intent(in) :: a, b
    c = a + b
  end function

  pure integer(8) function add_i8_value(a, b) result(c)
    integer(8), value :: a, b
    c = a + b
  end function

  pure integer(widest) function add_i16(a, b) result(c)
    integer(widest), intent(in) :: a, b
    c = a + b
  end function

  pure integer(widest) function add_i16_value(a, b) result(c)
    integer(widest), value :: a, b
    c = a + b
  end function

  pure real(4) function add_r4(a, b) result(c)
    real(4), intent(in) :: a, b
    c = a + b
  end function

  pure real(4) function add_r4_value(a, b) result(c)
    real(4), value :: a, b
    c = a + b
  end function

  pure real(8) function add_r8(a, b) result(c)
    real(8), intent(in) :: a, b
    c = a + b
  end function

  pure real(8) function add_r8_value(a, b) result(c)
    real(8), value :: a, b
    c = a + b
  end function

  pure complex(4) function add_z4(a, b) result(c)
    complex(4), intent(in) :: a, b
    c = a + b
  end function

  pure complex(4) function add_z4_value(a, b) result(c)
    complex(4), value :: a, b
    c = a + b
  end function

  pure complex(8) function add_z8(a, b) result(c)
    complex(8), intent(in) :: a, b
    c = a + b
  end function

  pure complex(8) function add_z8_value(a, b) result(c)
    complex(8), value :: a, b
    c = a + b
  end function

  pure logical function differ(a, b)
    logical, intent(in) :: a, b
    differ = a .neqv. b
  end function

  pure logical(1) function both(a, b)
    logical(1), value :: a, b
    both = a .and. b
  end function

  pure character function later_letter(a, b)
    character, value :: a, b
    later_letter = max(a, b)
  end function

  ! These two are associative, but not commutative.
  pure character(8) function join(a, b)
    character(8), intent(in) :: a, b
    join = trim(a) // b
  end function

  pure integer function append_digits(a, b)
    integer, intent(in) :: a, b
    integer :: scale
    scale = 10
    do while (scale <= b)
      scale = 10 * scale
    end do
    append_digits = a * scale + b
  end function
end module

program coarray_reduce
  use coarray_checks
  use operators
  implicit none
  integer(1) :: i1(2)
  integer(2) :: i2(2)
  integer(4) :: i4(2)
  integer(8) :: i8(2)
  integer(widest) :: i16(2)
  real(4) :: r4(2)
  real(8) :: r8(2)
  complex(4) :: z4(2)
  complex(8) :: z8(2)
  logical :: is_odd
  logical(1) :: flags(2)
  character :: letter
  character(8) :: words(2)
  character(*), parameter :: alphabet = 'abcdefgh'
  integer :: total, digits(20000), expected, i, status

  call find_neighbours()
  total = n * (n + 1) / 2
  i1 = me
  call co_reduce(i1(1), add_i1)
  call co_reduce(i1(2), add_i1_value)
  call check(all(i1 == total), 'integer(1)')
  i2 = me
  call co_reduce(i2(1), add_i2)
  call co_reduce(i2(2), add_i2_value)
  call check(all(i2 == total), 'integer(2)')
  i4 = me
  call co_reduce(i4(1), add_i4)
  call co_reduce(i4(2), add_i4_value)
  call check(all(i4 == total), 'integer(4)')
  i8 = me
  call co_reduce(i8(1), add_i8)
  call co_reduce(i8(2), add_i8_value)
  call check(all(i8 == total), 'integer(8)')
  i16 = me
  call co_reduce(i16(1), add_i16)
  call co_reduce(i16(2), add_i16_value)
  call check(all(i16 == total), 'integer(widest)')
  r4 = me
  call co_reduce(r4(1), add_r4)
  call co_reduce(r4(2), add_r4_value)
  call check(all(r4 == total), 'real(4)')
  r8 = me
  call co_reduce(r8(1), add_r8)
  call co_reduce(r8(2), add_r8_value)
  call check(all(r8 == total), 'real(8)')
  z4 = cmplx(me, -me)
  call co_reduce(z4(1), add_z4)
  call co_reduce(z4(2), add_z4_value)
  call check(all(z4 == cmplx(total, -total)), 'complex(4)')
  z8 = cmplx(me, -me)
  call co_reduce(z8(1), add_z8)
  call co_reduce(z8(2), add_z8_value)
  call check(all(z8 == cmplx(total, -total)), 'complex(8)')

  is_odd = .true.
  call co_reduce(is_odd, differ)
  call check(is_odd .eqv. mod(n, 2) == 1, 'logical')
  flags = [.true., me /= n]
  call co_reduce(flags, both)
  call check(logical(flags(1) .and. .not. flags(2)), 'logical(1) by value')
  letter = alphabet(me:me)
  call co_reduce(letter, later_letter)
  call check(letter == alphabet(n:n), 'character by value')
  words = alphabet(me:me)
  call co_reduce(words, join)
  call check(all(words == alphabet(:n)), 'characters in the order of the images')

  expected = 0
  do i = 1, n
    expected = 10 * expected + i
  end do
  digits = me
  call co_reduce(digits(::2), append_digits)
  call check(all(digits(::2) == expected), 'a long section in the order of the images')
  call check(all(digits(2::2) == me), 'between the elements of a section')
  status = -1
  call co_reduce(digits(2), append_digits, result_image=n, stat=status)
  call check(status == 0, 'stat= of co_reduce')
  if (me == n) call check(digits(2) == expected, 'result_image=')
  call finish()
end program
