! Cray's teams, on three PEs.
      program teams
      implicit none
      include 'shmem.fh'
      include 'shmemx.fh'
      integer(kind=8) even, last
      integer me, color

      call shmem_init()
      me = shmem_my_pe()
      if (shmemx_team_n_pes(SHMEM_TEAM_NODE) /= 3) stop 1
      color = 0
      if (me == 1) color = SHMEM_COLOR_UNDEFINED
      call shmemx_team_split(SHMEM_TEAM_WORLD, color, -me, even)
      if (even /= SHMEM_TEAM_NULL) then
        print '(i0, 3(1x, i0))', me, shmemx_team_my_pe(even),
     &    shmemx_team_n_pes(even),
     &    shmemx_team_translate_pe(even, 0, SHMEM_TEAM_WORLD)
        call shmemx_team_split_strided(even, 0, 1, 1, last)
        if ((last /= SHMEM_TEAM_NULL) .neqv. (me == 2)) stop 2
        call shmemx_team_destroy(even)
        if (even /= SHMEM_TEAM_NULL) stop 3
      end if
      call shmem_finalize()
      end
