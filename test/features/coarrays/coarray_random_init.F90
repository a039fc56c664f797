! Usage: coarray_random_init [show]
! With an argument, prints the first number of each kind of sequence, to compare between runs.
program coarray_random_init
  use coarray_checks
  implicit none
  real(8) :: first[*], again
  integer :: i, j, other
  logical :: is_repeatable, is_distinct

  call find_neighbours()
  do i = 0, 1
    do j = 0, 1
      is_repeatable = i == 1
      is_distinct = j == 1
      call random_init(is_repeatable, is_distinct)
      call random_number(first)
      call random_init(is_repeatable, is_distinct)
      call random_number(again)
      call check((first == again) .eqv. is_repeatable, 'repeatable=')
      sync all
      do other = 1, n
        if (other /= me) call check((first[other] /= first) .eqv. is_distinct, 'image_distinct=')
      end do
      sync all
      if (command_argument_count() > 0) print '(l1, 2i2, f20.16)', is_repeatable, j, me, first
    end do
  end do
  call finish()
end program
