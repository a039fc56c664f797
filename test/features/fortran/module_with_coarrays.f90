! The shmem module in a program with coarrays. A coarray is symmetric memory.
program module_with_coarrays
  use module_checks
  implicit none
  integer, target :: box(3)[*]
  integer, pointer :: total

  call start()
  call check(this_image() == me + 1, 'an image is a PE')
  call shmem_allocate(total)
  box = 0
  sync all
  call shmem_put(box(1:3:2), [me, 7], 2, next)
  call shmem_barrier_all()
  call check(all(box(:)[next + 1] == [me, 0, 7]), 'a put to a coarray')
  call shmem_sum_reduce(world, total, box(3), 1)
  call check(total == 7 * num_images(), 'a reduction of a coarray')
  call finish()
end program
