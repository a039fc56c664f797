! What only some versions of gfortran can say about teams, and what END TEAM deallocates.
program coarray_team_options
  use coarray_checks
  implicit none
  type(team_type) :: halves
  integer, allocatable :: inner(:)[:]
  integer :: round

  call find_neighbours()
  do round = 1, 3
    form team (2 - mod(me, 2), halves)
    change team (halves)
      allocate (inner(round)[*])
      inner = team_number()
      sync all
      call check(inner(round)[num_images()] == 2 - mod(me, 2), 'a coarray of the team')
    end team
    call check(.not. allocated(inner), 'END TEAM deallocates')
  end do
#if __GNUC__ >= 16
  call reverse()
#endif
  call finish()

#if __GNUC__ >= 16
contains
  subroutine reverse()
    type(team_type) :: reversed, everyone
    integer, save :: cell[*]
    integer, allocatable :: stopped(:)
    integer, target :: status  ! Otherwise gfortran 16 gives the library a copy.
    cell = me
    status = -1
    form team (7, reversed, new_index=n + 1 - me, stat=status)
    call check(status == 0, 'stat= of FORM TEAM')
    call check(this_image(reversed) == n + 1 - me, 'NEW_INDEX=')
    status = -1
    change team (reversed, stat=status)
      call check(status == 0, 'stat= of CHANGE TEAM')
      everyone = get_team(initial_team)
      call check(this_image(everyone) == me .and. num_images(everyone) == n, 'GET_TEAM')
      call check(cell[1] == n, 'an index in the new order')
      call check(cell[1, team=everyone] == 1, 'TEAM= in an image selector')
      call check(cell[1, team_number=7] == n, 'TEAM_NUMBER= in an image selector')
      call check(image_status(1, everyone) == 0, 'IMAGE_STATUS of a team')
      stopped = stopped_images(everyone)
      call check(size(stopped) == 0, 'STOPPED_IMAGES of a team')
      status = -1
    end team (stat=status)
    call check(status == 0, 'stat= of END TEAM')
  end subroutine
#endif
end program
