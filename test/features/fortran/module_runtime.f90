! The routines of the shmem module that do not come in types, and mistakes. The argument chooses.
program module_runtime
  use module_checks
  implicit none
  type pair
    integer :: first, second
    real(8), pointer :: values(:) => null()
  end type
  type(pair), save, target :: pairs(2)
  character(20) :: scenario
  integer, save, target :: a(4, 3) = 0, flag = 0
  integer, pointer :: p(:, :) => null()
  character(3), save :: word

  call get_command_argument(1, scenario)
  call start()
  select case (scenario)
  case ('all')
    call queries()
    call teams()
    call contexts()
    call pointers()
    call undefined_pointers()
    call c_memory()
    call locks_and_signals()
  case ('long_count')
    call shmem_put(a(2, :), a(:, 1), 4, next)
  case ('long_stride')
    call shmem_iget(a(:, 1), a(:, 2), 1, 2, 3, next)
  case ('backwards')
    call shmem_iput(a(:, 1), a(:, 2), -1, 1, 2, next)
  case ('negative')
    call shmem_get(a, a, -2_c_size_t, next)
  case ('short_dest')
    call shmem_collect(world, a(:, 1), a(:, 2), 3)
  case ('lengths')
    call shmem_put(word, ['four'], 1, next)
  case ('component')
    call shmem_put(pairs%first, [1, 2], 2, next)
  case ('rank')
    call shmem_allocate(p, 5)
  case ('no_room')
    call shmem_allocate(p, [2**20, 2**24])
  case ('no_stat')
    call split_without_stat()
  case ('race')
    if (me == 0) call shmem_put(a(2, :), [1, 2, 3], 3, 1) ! @section
    if (me == 1) call shmem_put(a(:, 2), [1, 2, 3, 4], 4, 1) ! @column
    call shmem_max_reduce(world, flag, flag, 1) ! @reduce
  end select
  call finish()

contains
  subroutine queries()
    character(SHMEM_MAX_NAME_LEN) :: name
    integer :: major, minor, level, again, stat, is_ready
    call shmem_info_get_name(name)
    call shmem_info_get_version(major, minor)
    call check(name == SHMEM_VENDOR_STRING, 'name')
    call check(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION, 'version')
    call shmem_init_thread(SHMEM_THREAD_SINGLE, level, stat)
    call shmem_query_thread(again)
    call shmem_finalize()
    call shmem_query_initialized(is_ready)
    call shmem_pcontrol(1)
    call check(stat == 0 .and. level == again .and. is_ready /= 0, 'nested init')
    call check(shmem_pe_accessible(next), 'a PE')
    call check(.not. shmem_pe_accessible(pes), 'no PE')
    call check(shmem_addr_accessible(a, next), 'symmetric')
    call check(.not. shmem_addr_accessible(major, next), 'on the stack')
  end subroutine

  subroutine teams()
    type(shmem_team_t) :: ends, row, column
    type(shmem_team_config_t) :: config
    integer :: stat
    call shmem_team_split_strided(world, 0, 2, 2, shmem_team_config_t(3), &
                                  SHMEM_TEAM_NUM_CONTEXTS, ends)
    call check((ends == SHMEM_TEAM_INVALID) .eqv. (me == 1), 'membership')
    if (ends /= SHMEM_TEAM_INVALID) then
      call shmem_team_get_config(ends, SHMEM_TEAM_NUM_CONTEXTS, config)
      call check(config%num_contexts == 3, 'configuration')
      call check(shmem_team_my_pe(ends) == me / 2, 'place in the team')
      call check(shmem_team_translate_pe(ends, 1, world) == 2, 'translation')
      call shmem_team_sync(ends)
      call shmem_sync(ends)
    end if
    call shmem_team_destroy(ends)
    call shmem_team_split_2d(world, 2, row, column)
    call check(shmem_team_n_pes(row) == merge(1, 2, me == 2), 'row')
    call check(shmem_team_n_pes(column) == merge(1, 2, me == 1), 'column')
    call shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, ends, stat)
    call check(stat /= 0 .and. ends == SHMEM_TEAM_INVALID, 'failed split')
  end subroutine

  subroutine split_without_stat()
    type(shmem_team_t) :: team
    call shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, team)
  end subroutine

  subroutine contexts()
    type(shmem_team_t) :: backwards, found
    type(shmem_ctx_t) :: ctx
    call shmem_team_split_strided(world, pes - 1, -1, pes, backwards)
    call shmem_team_create_ctx(backwards, 0, ctx)
    call shmem_ctx_get_team(ctx, found)
    call check(found == backwards .and. ctx /= SHMEM_CTX_DEFAULT, 'the team of a context')
    call shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, shmem_ctx_session_config_t(2), &
                                 SHMEM_CTX_SESSION_TOTAL_OPS)
    call shmem_p(ctx, a(1, 1), -1, me)
    call shmem_fence(ctx)
    call shmem_p(ctx, a(1, 1), me, me)
    call shmem_ctx_session_stop(ctx)
    call shmem_pe_quiet(ctx, [me], 1)
    call shmem_ctx_quiet(ctx)
    call shmem_sync_all()
    call check(a(1, 1) == pes - 1 - me, 'a context numbers PEs as its team does')
    call shmem_ctx_destroy(ctx)
    call shmem_ctx_create(SHMEM_CTX_PRIVATE, ctx)
    call check(.not. ctx == SHMEM_CTX_INVALID, 'a new context')
    call shmem_ctx_destroy(ctx)
  end subroutine

  subroutine pointers()
    real(8), pointer :: scalar, empty(:), cube(:, :, :)
    integer :: stat
    call shmem_allocate(scalar)
    call shmem_allocate(empty, 0)
    call shmem_allocate(cube, [2_8, 3_8, 4_8], lower=[0_8, -1_8, 1_8], stat=stat)
    call check(stat == 0 .and. associated(empty) .and. size(empty) == 0, 'allocation')
    call check(all(lbound(cube) == [0, -1, 1] .and. ubound(cube) == [1, 1, 4]), 'bounds')
    cube = me
    call shmem_barrier_all()
    call shmem_get(scalar, cube(1, 1, 4), 1, next)
    call shmem_put(cube(0, :, 2), [7d0, 8d0, 9d0], 3, next)
    call shmem_barrier_all()
    call check(scalar == next .and. all(cube(0, :, 2) == [7, 8, 9]), 'contents')
    call check(all(lbound(cube) == [0, -1, 1]), 'bounds after a call')
    call shmem_allocate(pairs(2)%values, 3)
    call shmem_put(pairs(2)%values, cube(0, :, 2), 3, next)
    call shmem_allocate(p, [2, 2])
    call check(all(pairs(2)%values == [7, 8, 9]), 'a pointer component')
    call check(all(shape(p) == 2), 'a pointer that began as null')
    call shmem_deallocate(scalar)
    call shmem_deallocate(empty)
    call shmem_deallocate(cube, stat)
    call check(stat == 0 .and. .not. (associated(cube) .or. associated(scalar)), 'deallocation')
    call shmem_deallocate(cube, stat)
    call check(stat /= 0, 'a second deallocation')
    p => a
    call shmem_deallocate(p, stat)
    call check(stat /= 0 .and. associated(p, a), 'deallocation of a global')
  end subroutine

  subroutine undefined_pointers()
    type holder
      real, pointer :: grid(:, :, :)
    end type
    type(holder), allocatable :: held
    real, pointer, save :: saved(:, :)
    complex(8), pointer :: passed(:, :)
    allocate(held)
    call shmem_allocate(held%grid, [2, 3, 4])
    call shmem_allocate(saved, [3, 2])
    call allocate_dummy(passed)
    held%grid = 1
    saved = 2
    passed = 3
    call check(sum(held%grid) == 24 .and. sum(saved) == 12 .and. sum(passed) == 60, 'undefined')
    call shmem_get(saved, held%grid(2, :, :), 6, me)
    call check(all(saved == 1), 'sections of pointers that were undefined')
    call shmem_deallocate(held%grid)
  end subroutine

  subroutine allocate_dummy(dummy)
    complex(8), pointer, intent(out) :: dummy(:, :)
    call shmem_allocate(dummy, [4, 5])
  end subroutine

  subroutine c_memory()
    type(c_ptr) :: block
    integer, pointer :: words(:), alias
    block = shmem_calloc(4, 4)
    call c_f_pointer(block, words, [4])
    call check(all(words == 0), 'calloc')
    words = me
    block = shmem_realloc(block, 4000_c_size_t)
    call c_f_pointer(block, words, [1000])
    call check(shmem_g(words(4), next) == next, 'realloc')
    call c_f_pointer(shmem_ptr(words(2), me), alias)
    call check(associated(alias, words(2)), 'ptr')
    call check(c_associated(shmem_team_ptr(world, words, me), block), 'team_ptr')
    call shmem_free(block)
    block = shmem_align(4096, 8)
    call check(c_associated(block) .and. mod(transfer(block, 0_8), 4096_8) == 0, 'align')
    call check(c_associated(shmem_malloc_with_hints(8, SHMEM_MALLOC_SIGNAL_REMOTE)), 'hints')
    call check(.not. c_associated(shmem_malloc(0)), 'malloc of nothing')
  end subroutine

  subroutine locks_and_signals()
    integer(8), save, target :: lock = 0, signal = 0
    integer, save, target :: small_lock = 0, total = 0
    call shmem_set_lock(lock)
    call shmem_p(total, shmem_g(total, 0) + 1, 0)
    call shmem_clear_lock(lock)
    if (me == 0) call shmem_set_lock(small_lock)
    call shmem_barrier_all()
    call check(shmem_g(total, 0) == pes, 'lock')
    if (me /= 0) call check(shmem_test_lock(small_lock) == 1, 'a held lock')
    call shmem_set_signal(signal, 2_8**40, next)
    call shmem_fence()
    call shmem_add_signal(signal, 2, next)
    call shmem_barrier_all()
    call check(shmem_signal_fetch(signal) == 2_8**40 + 2, 'signals')
    if (me == 0) call shmem_clear_lock(small_lock)
  end subroutine
end program
