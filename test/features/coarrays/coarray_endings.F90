! Usage: coarray_endings SCENARIO
! The ways in which images end, and what the others then see. Most scenarios end the last image.
program coarray_endings
  use coarray_checks
  implicit none
  type box
    integer, allocatable :: values(:)
  end type
  type(box) :: owned[*]
  type(event_type) :: never[*]
  integer :: word[*], status, i
  integer(int8), allocatable :: absurd(:)[:]
  integer, allocatable :: modest(:)[:], images(:)
  character(40) :: scenario
  character(200) :: message

  call find_neighbours()
  call get_command_argument(1, scenario)
  word = 10 * me
  allocate (owned%values(me))
  owned%values(:) = -me
  status = -1
  message = ''
  sync all

  select case (scenario)
  case ('stop')
    print '(a)', 'ok'
    stop
  case ('stop_code')
    stop 7
  case ('stop_text')
    stop 'all done'
  case ('stop_quietly')
#if __GNUC__ >= 12
    stop 7, quiet=.true.
#endif
  case ('others_go_on')
    if (me == n) stop
    call compute(0.2)
  case ('error_stop', 'error_stop_code', 'error_stop_text', 'fail_image')
    call keep_others_occupied()
    if (scenario == 'error_stop') error stop
    if (scenario == 'error_stop_code') error stop 9
    if (scenario == 'error_stop_text') error stop 'no convergence'
    fail image
  case ('sync_all', 'sync_images', 'sync_every_image', 'co_sum', 'co_broadcast')
    if (me == n) stop
    call meet_stopped_image()
  case ('late_stop')
    if (me == n) then
      call compute(0.2)
      stop
    end if
    sync all (stat=status)
    call check(status == stat_stopped_image, 'an image stops while the others wait')
  case ('bare_sync_all', 'bare_sync_images', 'bare_co_sum')
    if (me == n) stop
    if (scenario == 'bare_sync_all') sync all
    if (scenario == 'bare_sync_images') sync images (n)
    if (scenario == 'bare_co_sum') call co_sum(word)
  case ('queries')
    call query()
  case ('stopped_data')
    if (me == n) stop
    sync images (n, stat=status)
    call compute(0.1)
    call check(word[n] == 10 * n, 'coarray of a stopped image')
    call check(owned[n]%values(n) == -n, 'component on a stopped image')
  case ('allocate')
    allocate (absurd(2_int64**60)[*], stat=status, errmsg=message)
    call check(status > 0 .and. message /= '' .and. .not. allocated(absurd), 'failed allocate')
    allocate (modest(4)[*])
    modest(4)[next] = me
    sync all
    call check(modest(4) == previous, 'allocate after a failed one')
  case ('bare_allocate')
    allocate (absurd(2_int64**60)[*])
  case default
    error stop 'no such scenario'
  end select
  print '(a)', 'ok'
contains
  ! Returns only on the last image.
  subroutine keep_others_occupied()
    if (me == n) then
      call compute(0.1)
      return
    end if
    if (me == 1) call compute(1000.0)
    if (me == 2) event wait (never)
    sync all (stat=status)
    call compute(1000.0)
  end subroutine

  subroutine meet_stopped_image()
    ! The second time, the image is already known to have stopped.
    do i = 1, 2
      status = -1
      message = ''
      select case (scenario)
      case ('sync_all')
        sync all (stat=status, errmsg=message)
      case ('sync_images')
        sync images (n, stat=status, errmsg=message)
      case ('sync_every_image')
        sync images (*, stat=status, errmsg=message)
      case ('co_sum')
        call co_sum(word, stat=status)
      case ('co_broadcast')
        call co_broadcast(word, n, stat=status)
      end select
      call check(status == stat_stopped_image, 'STAT_STOPPED_IMAGE')
      if (scenario(:4) == 'sync') call check(message /= '', 'errmsg=')
    end do
  end subroutine

  subroutine query()
    images = stopped_images()
    call check(size(images) == 0 .and. image_status(n) == 0, 'no image has stopped yet')
    sync all
    if (me == n) stop
    sync images (n, stat=status)
    call check(image_status(n) == stat_stopped_image, 'image_status of a stopped image')
    call check(image_status(1) == 0, 'image_status of a running image')
    images = stopped_images()
    call check(size(images) == 1, 'size of stopped_images')
    call check(images(1) == n, 'stopped_images')
    call check(all(stopped_images(kind=int64) == n), 'kind= of stopped_images')
    images = failed_images()
    call check(size(images) == 0, 'failed_images')
    ! Nobody else may stop before all have looked.
    sync images ([(i, i = 1, n - 1)])
  end subroutine
end program
