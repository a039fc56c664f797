! Every atomic subroutine, alone and under contention.
program coarray_atomics
  use coarray_checks
  implicit none
  integer(atomic_int_kind) :: x(3)[*] = 0, shared(6)[*] = [0, 0, 0, -1, 0, 0], old, seen
  logical(atomic_logical_kind) :: flag[*] = .false., was
  integer :: i, status, tickets

  call find_neighbours()
  status = -1
  call atomic_define(x(2)[next], 12, status)
  call check(status == 0, 'stat= of atomic_define')
  sync all
  call atomic_fetch_add(x(2)[next], -2, old)
  call check(old == 12, 'atomic_define')
  call atomic_fetch_and(x(2)[next], 6, old)
  call check(old == 10, 'atomic_fetch_add')
  call atomic_fetch_or(x(2)[next], 7, old)
  call check(old == 2, 'atomic_fetch_and')
  call atomic_fetch_xor(x(2)[next], 9, old)
  call check(old == 7, 'atomic_fetch_or')
  call atomic_cas(x(2)[next], old, 0, 99)
  call check(old == 14, 'atomic_fetch_xor')
  call atomic_cas(x(2)[next], old, 14, -me)
  call check(old == 14, 'atomic_cas that does not match')
  call atomic_ref(seen, x(2)[next])
  call check(seen == -me, 'atomic_cas that matches')
  call atomic_cas(flag[next], was, .false., .true.)
  call check(.not. was, 'atomic_cas of a logical')
  sync all
  call check(all(x == [0, -previous, 0]), 'beside an atom')
  call atomic_ref(was, flag)
  call check(was, 'atomic_ref of a logical')
  call atomic_define(flag, .false.)
  sync all
  call atomic_ref(was, flag[next])
  call check(.not. was, 'atomic_define of a logical')

  tickets = 0
  do i = 1, 50
    call atomic_add(shared(1)[1], me)
    call atomic_fetch_add(shared(2)[1], 1, old)
    tickets = tickets + old
  end do
  call atomic_or(shared(3)[1], ibset(1, me))
  call atomic_and(shared(4)[1], ibclr(-1, me))
  call atomic_xor(shared(5)[1], ibset(1, me))
  seen = 0
  do
    call atomic_cas(shared(6)[1], old, seen, seen + me)
    if (old == seen) exit
    seen = old
  end do
  sync all
  call co_sum(tickets)
  call check(tickets == 25 * n * (50 * n - 1), 'each ticket is drawn once')
  call check(shared(1)[1] == 25 * n * (n + 1), 'atomic_add')
  call check(shared(3)[1] == 2**(n + 1) - 1, 'atomic_or')
  call check(shared(4)[1] == not(2**(n + 1) - 2), 'atomic_and')
  call check(shared(5)[1] == 2**(n + 1) - 2 + mod(n, 2), 'atomic_xor')
  call check(shared(6)[1] == n * (n + 1) / 2, 'atomic_cas under contention')
  call finish()
end program
