! A mistake for each name on the command line. The tests find a line by the comment at its end.
module coarray_bugs_types
  type holder
    integer, allocatable :: values(:)
  end type
end module

program coarray_bugs
  use iso_fortran_env, only: event_type, lock_type
  use coarray_bugs_types
  implicit none
  integer :: grid(8, 8)[*], row(8), me, beyond, i
  type(holder) :: box[*]
  type(event_type) :: ready[*]
  type(lock_type) :: locks(2)[*]
  character(32) :: mistake

  call get_command_argument(1, mistake)
  me = this_image()
  beyond = 7 + num_images()
  grid = 0
  row = me
  allocate (box%values(8), source=0)
  sync all

  select case (mistake)
  case ('two-writes')
    if (me == 1) grid(3, :)[2] = row ! the row
    if (me == 2) grid(:, 5)[2] = row ! the column
  case ('write-and-read')
    if (me == 1) grid(3, :)[2] = row ! the early write
    if (me == 2) row = grid(:, 5)[2] ! the early read
  case ('write-and-store')
    if (me == 1) grid(2:5, 1)[2] = 1 ! the remote write
    if (me == 2) grid(3, 1) = 2 ! the local store
  case ('components')
    if (me == 1) box[2]%values(1:4) = 1 ! the first half
    if (me == 2) box[2]%values(4:8) = 2 ! the second half
  case ('none')
    grid(me, :)[2] = row
    box[2]%values(me::2) = me
    if (me == 1) event post (ready[2])
    if (me == 2) event wait (ready)
    if (me == 2) row = grid(1, :)[2] + box[2]%values
  case ('bounds')
    if (me == 1) grid(1:3, beyond)[2] = 1 ! beyond the grid
  case ('bounds-read')
    if (me == 1) row = grid(:, beyond)[2] ! read beyond the grid
  case ('bounds-component')
    if (me == 1) box[2]%values(beyond) = 1 ! beyond the component
  case ('image')
    if (me == 1) grid(1, 1)[beyond] = 1 ! no such image
  case ('event')
    if (me == 2) event wait (ready) ! the event
  case ('sync-images')
    if (me == 2) sync images (1) ! the lone sync
  case ('locks')
    lock (locks(me)[1])
    sync all
    lock (locks(3 - me)[1]) ! the other lock
  case ('collectives')
    if (me == 1) call co_sum(row) ! the lone sum
  case ('traffic')
    do i = 1, 5
      grid(:, i)[3 - me] = row ! five columns
    end do
    sync images (3 - me)
    row(1:2) = grid(1:2, 1)[3 - me]
    call co_sum(row)
  end select
  sync all ! the last sync
  if (mistake == 'write-and-read') print *, sum(row)
end program
