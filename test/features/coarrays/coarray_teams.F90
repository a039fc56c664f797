! Inside a team, image numbers, synchronization, allocation and collectives are the team's.
program coarray_teams
  use coarray_checks
  implicit none
  type(team_type) :: parity, halves, everyone
  integer :: origin[*], word[*], world_me, world_n, colour, total, i
  integer, allocatable :: inside(:)[:], after(:)[:]

  call find_neighbours()
  world_me = me
  world_n = n
  origin = me
  colour = 2 - mod(me, 2)
  call check(team_number() == -1, 'number of the initial team')
  form team (colour, parity)
  call check(team_number(parity) == colour, 'number of a formed team')

  change team (parity)
    call find_neighbours()
    call check(team_number() == colour, 'number of the current team')
    call check(n == (world_n + 2 - colour) / 2, 'num_images in a team')
    ! The standard leaves the order open. Weft keeps that of the parent team.
    call check(me == (world_me + 1) / 2, 'this_image in a team')
    call check(origin[next] == 2 * next - 2 + colour, 'coindices count within the team')

    ! The two teams allocate different sizes, and synchronize different numbers of times.
    allocate (inside(1000 * colour)[*])
    do i = 1, 3 * colour
      inside(1000 * colour)[next] = me + i
      sync all
      call check(inside(1000 * colour) == previous + i, 'coarray allocated in a team')
      sync images (*)
    end do
    deallocate (inside)
    total = world_me
    call co_sum(total)
    call check(total == sum([(i, i = colour, world_n, 2)]), 'co_sum in a team')
    total = world_me
    call co_broadcast(total, n)
    call check(total == 2 * n - 2 + colour, 'co_broadcast in a team')

    call nest()
    call find_neighbours()
    call check(team_number() == colour .and. me == (world_me + 1) / 2, 'after a nested team')
    word[next] = world_me
  end team
  call check(word == 2 * previous - 2 + colour, 'end team synchronizes')
  sync team (parity)
  word[2 * next - 2 + colour] = -world_me
  sync team (parity)
  call check(word == 2 - 2 * previous - colour, 'sync team')

  call find_neighbours()
  call check(me == world_me .and. n == world_n .and. team_number() == -1, 'after end team')
  allocate (after(3)[*])
  after(3)[next] = me
  sync all
  call check(after(3) == previous, 'coarray allocated after the teams')

  form team (1000000, everyone)
  do i = 1, 10
    word[next] = i
    change team (everyone)
      call check(word == i .and. num_images() == n, 'change team synchronizes')
    end team
  end do
  call finish()
contains
  subroutine nest()
    integer :: half, members, largest
    half = merge(7, 9, me <= 2)
    members = merge(min(n, 2), n - 2, me <= 2)
    form team (half, halves)
    change team (halves)
      call check(team_number() == half .and. num_images() == members, 'nested team')
      largest = world_me
      call co_max(largest)
      call check(origin[members] == largest, 'coindices and co_max in a nested team')
    end team
  end subroutine
end program
