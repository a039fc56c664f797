C     Includes nothing, and gets into a row of a matrix.
      PROGRAM ROW
      REAL*8 U(4), H(3, 4)
      COMMON /SHARED/ U, H
      CALL SHMEM_INIT
      U = MY_PE() + 1
      H = 0
      CALL SHMEM_BARRIER_ALL
      CALL SHMEM_DOUBLE_GET_NBI(H(2, :), U, 4, 1 - MY_PE())
      CALL SHMEM_QUIET
      WRITE (*, '(12I1)') INT(H)
      CALL SHMEM_FINALIZE
      END
