! Within a segment, an image's accesses to another image take effect in program order.
program coarray_ordering
  use coarray_checks
  implicit none
  integer, parameter :: length = 2**19  ! 2 MiB
  integer, parameter :: sizes(*) = [1, length, 3, 5000, 1, length / 2, 64, length, 2]
  integer, allocatable :: a(:)[:], b(:)[:], model(:), buffer(:)
  integer :: word[*], i, k, got

  call find_neighbours()
  allocate (a(length)[*], b(length)[*], model(length), buffer(length))
  do i = 1, 200
    word[next] = -i
    word[next] = i
    if (mod(i, 10) == 0) call check(word[next] == i, 'get after put')
  end do
  got = word[next]
  word[next] = 0
  call check(got == 200, 'put after get')

  ! The source changes as soon as each assignment is over.
  do i = 1, size(sizes)
    k = sizes(i)
    buffer(:k) = i
    a(length - k + 1:)[next] = buffer(:k)
    buffer(:k) = -1
    model(length - k + 1:) = i
  end do
  sync all
  call check(word == 0, 'the last small put wins')
  call check(all(a == model), 'the last put wins among mixed sizes')
  sync all

  do i = 1, size(sizes)
    k = sizes(i)
    model(:k) = 100 * me + i
    a(:k)[next] = model(:k)
    call check(a(k)[next] == model(k), 'small get after a put')
    model(1:9:4) = -i
    a(1:9:4)[next] = model(1:9:4)
    buffer(:k) = a(:k)[next]
    call check(all(buffer(:k) == model(:k)), 'get after a strided put')
  end do
  model(length) = me
  a(length)[next] = me
  b(:)[next] = a(:)[next]
  a(length)[next] = 0
  buffer(:) = b(:)[next]
  call check(all(buffer == model), 'remote copy between two puts')
  call finish()
end program
