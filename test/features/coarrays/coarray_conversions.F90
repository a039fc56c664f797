! Assignments between images that change the type, the kind or the length.
program coarray_conversions
  use coarray_checks
  implicit none
  ! The kinds after 8 depend on the processor: 16 for integers, and 10 and 16 for reals on x86.
  integer, parameter :: widest = maxval(integer_kinds), extended = real_kinds(3)
  integer, parameter :: quad = maxval(real_kinds)
  call find_neighbours()
  call numbers()
  call precision_is_kept()
  call logicals()
  call characters()
  call wide_characters()
  call finish()
contains
  subroutine numbers()
    integer(1), save :: i1(2)[*]
    integer(2), save :: i2(2)[*]
    integer(4), save :: i4(2)[*]
    integer(8), save :: i8(2)[*]
    integer(widest), save :: i16(2)[*]
    real(4), save :: r4(2)[*]
    real(8), save :: r8(2)[*]
    real(extended), save :: r10(2)[*]
    real(quad), save :: r16(2)[*]
    complex(4), save :: z4(2)[*]
    complex(8), save :: z8(2)[*]
    complex(extended), save :: z10(2)[*]
    complex(quad), save :: z16(2)[*]
    integer(1) :: small(2)
    integer(widest) :: large(2)
    real(8) :: reals(2)
    complex(4) :: pairs(2)
    integer :: whole(2)
    small = int([me, -me], 1)
    large = small
    reals = [me + 0.75, -me - 0.75]
    pairs = cmplx(reals, 2, 4)
    i1(:)[next] = large
    i2(:)[next] = reals
    i4(:)[next] = pairs
    i8(:)[next] = small
    i16(:)[next] = small
    r4(:)[next] = reals
    r8(:)[next] = pairs
    r10(:)[next] = large
    r16(:)[next] = reals
    z4(:)[next] = small
    z8(:)[next] = pairs
    z10(:)[next] = reals
    z16(:)[next] = pairs
    sync all
    whole = [previous, -previous]
    reals = whole + [0.75, -0.75]
    call check(all(i1 == whole .and. i8 == whole .and. i16 == whole), 'integer to integer')
    call check(all(i2 == whole .and. i4 == whole), 'truncation towards zero')
    call check(all(r4 == reals .and. r8 == reals .and. r10 == whole .and. r16 == reals), 'to real')
    call check(all(z4 == whole .and. z10 == reals), 'to complex')
    call check(all(z8 == cmplx(reals, 2, 8) .and. z16 == z8), 'complex to complex')
    small = r16(:)[next]
    large = i2(:)[next]
    reals = z16(:)[next]
    pairs = r10(:)[next]
    call check(all(small == [me, -me] .and. large == small .and. pairs == small), 'converting get')
    call check(all(reals == small + [0.75, -0.75]), 'get of the real part')
    sync all
    r4(:)[next] = i8(2:1:-1)[next]
    z8(:)[next] = me
    sync all
    call check(all(r4 == -whole), 'converting from remote to remote')
    call check(all(z8 == previous), 'converting a scalar for an array')
  end subroutine

  ! These values do not survive a detour through a double.
  subroutine precision_is_kept()
    integer(widest), save :: whole[*]
    real(quad), save :: fine[*]
    integer(8) :: odd
    real(extended) :: near_one
    odd = huge(odd) - 2 * me
    near_one = 1 + me * epsilon(near_one)
    whole[next] = odd
    fine[next] = near_one
    sync all
    call check(whole == huge(odd) - 2 * previous, 'all digits of an integer')
    call check(fine == 1 + previous * epsilon(near_one), 'all digits of a real')
  end subroutine

  subroutine logicals()
    logical(1), save :: narrow(3)[*]
    logical(8), save :: wide(3)[*]
    logical(4) :: values(3)
    logical(2) :: got(3)
    values = [.true., .false., me == 1]
    narrow(:)[next] = values
    wide(:)[next] = values
    sync all
    got = wide(:)[next]
    call check(all(values .eqv. got), 'get of logicals')
    values(3) = previous == 1
    call check(all(values .eqv. narrow) .and. all(values .eqv. logical(wide, 4)), 'put of logicals')
  end subroutine

  subroutine characters()
    character(6), save :: word[*], words(3)[*]
    character(2) :: short
    character(9) :: long, longs(2)
    word = 'xxxxxx'
    words = 'xxxxxx'
    short = 'a' // achar(48 + me)
    longs = ['123456789', 'abcdefghi']
    sync all
    word[next] = short
    words(3:1:-2)[next] = longs
    sync all
    call check(word == 'a' // achar(48 + previous), 'padding in a put')
    call check(all(words == ['abcdef', 'xxxxxx', '123456']), 'truncation in a put')
    long = repeat('y', 9)
    long = words(1)[next]
    call check(long == 'abcdef', 'padding in a get')
    short = words(3)[next]
    call check(short == '12', 'truncation in a get')
#if __GNUC__ < 15
    ! Later versions reject a coindexed substring.
    short = words(1)[next](3:4)
    call check(short == 'cd', 'get of a substring')
#endif
    sync all
    short = 'QR'
    words(:)[next] = short
    sync all
    call check(all(words == 'QR'), 'padding a scalar for an array')
  end subroutine

  subroutine wide_characters()
    character(4, kind=4), save :: wide(2)[*]
    character(3), save :: plain[*]
    character(2, kind=4) :: greek
    character(6, kind=4) :: got
    character(3) :: ascii
    greek = char(945, 4) // char(945 + me, 4)
    ascii = 'abc'
    wide(1)[next] = greek
    wide(2)[next] = ascii
    got = 4_'uvwxyz'
    plain[next] = got
    sync all
    call check(wide(1) == char(945, 4) // char(945 + previous, 4), 'padding of kind 4')
    call check(wide(2) == 4_'abc' .and. plain == 'uvw', 'put between character kinds')
    got = plain[next]
    ascii = wide(2)[next]
    call check(got == 4_'uvw' .and. ascii == 'abc', 'get between character kinds')
  end subroutine
end program
