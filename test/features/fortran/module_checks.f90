! What the programs that test the shmem module share. They run on three PEs.
module module_checks
  use, intrinsic :: iso_c_binding
  use shmem
  implicit none
  integer :: me, pes, next, previous
  type(shmem_team_t), parameter :: world = SHMEM_TEAM_WORLD

contains
  subroutine start()
    call shmem_init()
    me = shmem_my_pe()
    pes = shmem_n_pes()
    next = modulo(me + 1, pes)
    previous = modulo(me - 1, pes)
  end subroutine

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(a, i0, 2a)', 'PE ', me, ' failed: ', what
    call shmem_global_exit(1)
  end subroutine

  subroutine finish()
    call shmem_finalize()
    print '(a)', 'ok'
  end subroutine
end module
