! The sync statements order the segments of different images.
program coarray_sync
  use coarray_checks
  implicit none
  integer :: word[*], round, i, status
  integer, allocatable :: slots(:)[:], neighbours(:)
  integer(atomic_int_kind) :: flag[*] = 0, seen
  character(20) :: message = 'unchanged'

  call find_neighbours()
  allocate (slots(n)[*])
  do round = 1, 20
    do i = 1, n
      slots(me)[i] = round * me
    end do
    sync all
    call check(all(slots == [(round * i, i = 1, n)]), 'sync all')
    status = -1
    sync all (stat=status, errmsg=message)
    call check(status == 0 .and. message == 'unchanged', 'stat= of sync all')
  end do

  ! A list may not name an image twice.
  neighbours = [next]
  if (previous /= next) neighbours = [next, previous]
  do round = 1, 50
    word[next] = round + me
    sync images (neighbours)
    call check(word == round + previous, 'sync images with a list')
    status = -1
    sync images (neighbours, stat=status)
    call check(status == 0, 'stat= of sync images')
  end do
  sync images (neighbours(1:0))
  sync images (me)

  if (me == 1) then
    sync images (*)
    do i = 1, n
      word[i] = -i
    end do
    sync images (*)
  else
    sync images (1)
    sync images (1)
  end if
  call check(word == -me, 'sync images (*)')
  sync all

  ! Image 1 writes to the last image, which hears of it only through those between.
  if (me == 1) word[n] = 42
  if (me > 1) sync images (me - 1)
  if (me < n) sync images (me + 1)
  if (me == n) call check(word == 42, 'order is transitive')
  sync all

  do round = 1, 5
    slots(:)[next] = round
    status = -1
    sync memory (stat=status)
    call check(status == 0, 'stat= of sync memory')
    call atomic_define(flag[next], round)
    do
      call atomic_ref(seen, flag)
      if (seen == round) exit
    end do
    sync memory
    call check(all(slots == round), 'sync memory')
    sync all
  end do
  call finish()
end program
