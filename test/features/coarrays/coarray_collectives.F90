! co_broadcast, co_sum, co_min and co_max. Their arguments need not be coarrays.
program coarray_collectives
  use coarray_checks
  implicit none
  integer :: total, i
  call find_neighbours()
  total = n * (n + 1) / 2
  call broadcasts()
  call sums()
  call extremes()
  call finish()
contains
  subroutine broadcasts()
    type record
      integer :: id
      real(8) :: values(2)
      character(3) :: name
    end type
    type(record) :: records(2)
    integer :: root, word, table(4, 3), status
    integer, allocatable :: large(:)
    character(5) :: text
    do root = 1, n
      word = me
      status = -1
      call co_broadcast(word, root, stat=status)
      call check(word == root .and. status == 0, 'broadcast of a scalar')
    end do
    records = record(me, [me, -me], repeat(achar(64 + me), 3))
    call co_broadcast(records, n)
    call check(all(records%id == n) .and. records(2)%values(2) == -n, 'broadcast of a derived type')
    call check(all(records%name == repeat(achar(64 + n), 3)), 'characters in a derived type')
    table = me
    call co_broadcast(table(4:1:-2, 2:), n)
    call check(all(table(2::2, 2:) == n), 'broadcast of a section')
    call check(all(table(1::2, :) == me) .and. all(table(:, 1) == me), 'beside that section')
    text = repeat(achar(64 + me), 5)
    call co_broadcast(text, 1)
    call check(text == 'AAAAA', 'broadcast of characters')
    allocate (large(300001))
    do i = 1, size(large)
      large(i) = i + me
    end do
    call co_broadcast(large(1:0), 1)
    call co_broadcast(large, n)
    do i = 1, size(large)
      call check(large(i) == i + n, 'large broadcast')
    end do
  end subroutine

  subroutine sums()
    integer(1) :: i1
    integer(2) :: i2(3)
    integer(8) :: i8
    integer(maxval(integer_kinds)) :: widest
    real(4) :: r4(3, 3)
    real(8), allocatable :: large(:)
    complex(4) :: z4
    complex(8) :: z8(2)
    integer :: root, word, status
    i1 = int(me, 1)
    i2 = int(-me, 2)
    i8 = 2_8**55 + me
    widest = huge(widest) / 8 - me
    z4 = cmplx(me, 1)
    z8 = cmplx(1, -me)
    call co_sum(i1)
    call co_sum(i2)
    call co_sum(i8)
    call co_sum(widest)
    call co_sum(z4)
    call co_sum(z8)
    call check(i1 == total .and. all(i2 == -total) .and. i8 == n * 2_8**55 + total, 'integer sums')
    call check(widest == n * (huge(widest) / 8) - total, 'sum of the widest integer')
    call check(z4 == cmplx(total, n) .and. all(z8 == cmplx(n, -total)), 'complex sums')
    r4 = me
    call co_sum(r4(2, :))
    call co_sum(r4(1, 1:0))
    call check(all(r4(2, :) == total) .and. all(r4(1:3:2, :) == me), 'sum of a row')
    allocate (large(150001))
    do i = 1, size(large)
      large(i) = i * me
    end do
    call co_sum(large)
    do i = 1, size(large)
      call check(large(i) == i * total, 'large sum')
    end do
    do root = 1, n
      word = me * root
      status = -1
      call co_sum(word, result_image=root, stat=status)
      call check(status == 0, 'stat= of co_sum')
      if (me == root) call check(word == total * root, 'result_image= of co_sum')
    end do
  end subroutine

  subroutine extremes()
    integer(1) :: i1(2)
    integer(8) :: i8(2)
    real(4) :: r4(2)
    real(8) :: r8(2)
    character(3) :: low(2), high(2)
    character(2, kind=4) :: wide
    i1 = int([me, -me], 1)
    i8 = [me, -me] * 2_8**40
    r4 = [me, -me]
    r8 = [me, -me]
    call co_min(i1)
    call co_max(i8)
    call co_max(r4)
    call co_min(r8, result_image=n)
    call check(all(i1 == [1, -n]) .and. all(i8 == [n, -1] * 2_8**40), 'integer extremes')
    call check(all(r4 == [n, -1]), 'real maximum')
    if (me == n) call check(all(r8 == [1, -n]), 'result_image= of co_min')
    low = [word_of(me), word_of(n + 1 - me)]
    high = low
    call co_min(low)
    call co_max(high)
    call check(all(low == word_of(1)) .and. all(high == word_of(n)), 'character extremes')
    ! The low bytes fall as the code points rise.
    wide = 4_'a' // char(255 * me, 4)
    call co_max(wide)
    call check(wide == 4_'a' // char(255 * n, 4), 'maximum of characters of kind 4')
  end subroutine

  character(3) function word_of(image)
    integer, intent(in) :: image
    word_of = 'w' // achar(64 + image) // achar(90 - image)
  end function
end program
