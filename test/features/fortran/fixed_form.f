C     As written for a Cray: implicit types, COMMON, START_PES, and
C     functions whose types are declared again.
      PROGRAM OLD
      INCLUDE 'mpp/shmem.fh'
      INTEGER SHMEM_MY_PE, MY_PE
      INTEGER*8 COUNT, SHMEM_INT8_FINC, TICKET
      REAL*8 X(4), Y(4)
      COMMON /SHARED/ X, Y
      SAVE COUNT
      DATA COUNT /0/
      CALL START_PES(0)
      ME = MY_PE()
      X(4) = 1.5D0 * SHMEM_MY_PE()
      CALL SHMEM_PUT64(Y(2), X(4), 1, MOD(ME + 1, NUM_PES()))
      TICKET = SHMEM_INT8_FINC(COUNT, 1)
      CALL SHMEM_BARRIER_ALL
      IF (ME .EQ. 0) WRITE (*, '(F3.1)') Y(2)
      IF (ME .EQ. 1) WRITE (*, '(I1)') COUNT
      END
