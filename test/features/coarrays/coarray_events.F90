! Events count their posts, and order what came before each post.
program coarray_events
  use coarray_checks
  implicit none
  type(event_type) :: ready[*], taken[*], row(3)[*]
  type(event_type), allocatable :: made(:)[:]
  integer, allocatable :: slots(:)[:], dirty(:)[:]
  integer :: data(1000)[*], i, posts, status

  call find_neighbours()
  do i = 1, 30
    data(:)[next] = i * me
    event post (ready[next])
    event wait (ready)
    call check(all(data == i * previous), 'data before a post')
    event post (taken[previous])
    event wait (taken)
  end do

  ! The events may be given the memory that this coarray leaves behind.
  allocate (slots(n)[*], dirty(64)[*])
  dirty = -1
  deallocate (dirty)
  allocate (made(4)[*])
  call event_query(made(4), posts)
  call check(posts == 0, 'a new event has no posts')
  sync all
  slots(me)[1] = me
  event post (made(3)[1])
  if (me == 1) then
    event wait (made(3), until_count=n)
    call check(all(slots == [(i, i = 1, n)]), 'until_count=')
  end if

  do i = 1, 5
    status = -1
    event post (row(2)[next], stat=status)
    call check(status == 0, 'stat= of event post')
  end do
  event post (row(3))
  status = -1
  event wait (row(2), until_count=2, stat=status)
  call check(status == 0, 'stat= of event wait')
  call await_posts(3)
  event wait (row(2), until_count=0)
  call event_query(row(2), posts, status)
  call check(posts == 2 .and. status == 0, 'until_count= below 1 takes one post')
  call event_query(row(1), posts)
  call check(posts == 0, 'the events of an array are independent')
  call event_query(row(3), posts)
  call check(posts == 1, 'post without an image')
  call finish()
contains
  subroutine await_posts(expected)
    integer, intent(in) :: expected
    do
      call event_query(row(2), posts)
      if (posts >= expected) exit
    end do
    call check(posts == expected, 'a wait takes only its own count')
  end subroutine
end program
