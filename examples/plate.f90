! Heat spreading through a plate whose edges are held at zero, with Fortran's coarrays.
!
!   oshfort -O2 -fcoarray=lib plate.f90 -o plate && oshrun -np 4 ./plate
!
! Each image owns a band of rows. In each step it assigns its first and last rows to its
! neighbours' halos, and applies a five-point stencil. The plate starts as one arch of a sine in
! each direction. A step only scales that shape, by a known factor, so the answer can be checked.
program plate
  use iso_fortran_env, only: real64
  implicit none
  integer, parameter :: rows = 32, columns = 128, steps = 200
  real(real64), parameter :: pi = acos(-1.0_real64)
  real(real64), parameter :: diffusion = 0.2_real64  ! The method is stable up to 0.25.

  ! Rows 0 and rows + 1 are the halo: a neighbour's row, or the plate's cold edge.
  real(real64) :: band(0:rows + 1, 0:columns + 1)[*]
  real(real64) :: start(rows, columns), row_angle, column_angle, factor, mean, error
  integer, allocatable :: neighbours(:)
  integer :: me, images, step, i, j

  me = this_image()
  images = num_images()
  neighbours = pack([me - 1, me + 1], [me > 1, me < images])

  row_angle = pi / (rows * images + 1)
  column_angle = pi / (columns + 1)
  do j = 1, columns
    do i = 1, rows
      start(i, j) = 100 * sin(((me - 1) * rows + i) * row_angle) * sin(j * column_angle)
    end do
  end do
  band = 0
  band(1:rows, 1:columns) = start

  do step = 1, steps
    sync images (neighbours)  ! They have finished with their old halos.
    ! Fortran stores columns together, so these rows are strided.
    if (me > 1) band(rows + 1, :)[me - 1] = band(1, :)
    if (me < images) band(0, :)[me + 1] = band(rows, :)
    sync images (neighbours)  ! Their rows have arrived.

    band(1:rows, 1:columns) = (1 - 4 * diffusion) * band(1:rows, 1:columns) + diffusion * ( &
      band(0:rows - 1, 1:columns) + band(2:rows + 1, 1:columns) + &
      band(1:rows, 0:columns - 1) + band(1:rows, 2:columns + 1))
  end do

  factor = 1 - diffusion * (4 - 2 * cos(row_angle) - 2 * cos(column_angle))
  error = maxval(abs(band(1:rows, 1:columns) - start * factor**steps))
  mean = sum(band(1:rows, 1:columns)) / (rows * columns * images)
  call co_max(error)
  call co_sum(mean)
  if (error > 1e-9_real64) error stop 'Some cells differ from the exact solution.'
  if (me == 1) then
    print '(a, i0, a, f0.4)', 'Mean temperature after ', steps, ' steps: ', mean
    print '(a)', 'Every cell matches the exact solution.'
  end if
end program
