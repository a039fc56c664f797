! Sections of coarrays, on either side of an assignment or on both.
program coarray_sections
  use coarray_checks
  implicit none
  integer :: a(12)[*], b(12)[*], m(0:4, -1:4)[*]
  integer :: model(12), plane(0:4, -1:4), i

  call find_neighbours()
  call strides()
  call high_rank()
  call no_elements()
  call vector_subscripts()
  call overlap()
  call components_of_elements()
  call between_remote_images()
  call finish()
contains
  function line_of(image)
    integer, intent(in) :: image
    integer :: line_of(12), k
    line_of = [(100 * image + k, k = 1, 12)]
  end function

  function plane_of(image)
    integer, intent(in) :: image
    integer :: plane_of(5, 6), k
    plane_of = reshape([(100 * image + k, k = 1, 30)], [5, 6])
  end function

  subroutine reset()
    sync all
    a = line_of(me)
    b = -a
    m = plane_of(me)
    model = a
    plane = m
    sync all
  end subroutine

  subroutine compare(what)
    character(*), intent(in) :: what
    sync all
    call check(all(a == model) .and. all(m == plane), what)
    call reset()
  end subroutine

  subroutine strides()
    integer :: got(3, 2)
    call reset()
    a(2:12:5)[next] = [1, 2, 3] * me
    model(2:12:5) = [1, 2, 3] * previous
    call compare('stride')
    a(11:2:-4)[next] = b(1:5:2)
    model(11:2:-4) = -100 * previous - [1, 3, 5]
    call compare('negative stride')
    m(1:3, 4:0:-2)[next] = me
    plane(1:3, 4:0:-2) = previous
    call compare('scalar to a section')
    m(:, :)[next] = me
    plane = previous
    call compare('scalar to a whole array')
    m(3, :)[next] = b(12:7:-1)
    plane(3, :) = -100 * previous - [12, 11, 10, 9, 8, 7]
    call compare('row')
    plane = plane_of(next)
    got(3:1:-1, :) = m(0:4:2, 3:0:-3)[next]
    call check(all(got(3:1:-1, :) == plane(0:4:2, 3:0:-3)), 'strided get')
    call check(sum(m(2, :)[next]) == sum(plane(2, :)), 'reference in an expression')
  end subroutine

  subroutine high_rank()
    integer, allocatable :: r(:, :, :, :, :, :, :)[:]
    integer :: want(2, 3, 2, 3, 2, 3, 2), got(2, 2, 2, 2, 3, 2)
    allocate (r(2, 3, 2, 3, 2, 3, 2)[*])
    r = reshape([(1000 * me + i, i = 1, size(r))], shape(r))
    want = r + 1000 * (next - me)
    sync all
    got = r(:, 1:3:2, 2, 3:2:-1, :, :, :)[next]
    call check(all(got == want(:, 1:3:2, 2, 3:2:-1, :, :, :)), 'get from rank 7')
    want = r
    sync all
    r(:, 2:3, 1, 1:3:2, :, :, :)[next] = got
    sync all
    want(:, 2:3, 1, 1:3:2, :, :, :) = want(:, 1:3:2, 2, 3:2:-1, :, :, :)
    call check(all(r == want), 'put to rank 7')
  end subroutine

  subroutine no_elements()
    call reset()
    i = 4
    a(5:i)[next] = 0
    a(9:i:2)[next] = b(8:i)
    m(:, 2:i:-1)[next] = 0
    model(7:i) = a(6:i)[next]
    a(8:i)[next] = b(5:i)[previous]
    call compare('sections of no elements')
  end subroutine

  subroutine vector_subscripts()
    integer(1) :: v1(3) = [9_1, 1_1, 4_1]
    integer(2) :: v2(2) = [4_2, -1_2]
    integer(4) :: v4(3) = [3, 0, 1], repeats(3) = [5, 5, 2]
    integer(8) :: v8(3) = [12, 2, 7]
    integer :: values(3), square(3, 2)
    call reset()
    values = [1, 2, 3] * me
    a(v1)[next] = values
    a(v8)[next] = -me
    model(v1) = [1, 2, 3] * previous
    model(v8) = -previous
    call compare('put with a vector')
    square = reshape([(i * me, i = 1, 6)], [3, 2])
    m(v4, v2)[next] = square
    plane(v4, v2) = square / me * previous
    call compare('put with two vectors')
    m(0:4:2, v2)[next] = square
    plane(0:4:2, v2) = square / me * previous
    call compare('put with a triplet and a vector')
    values = a(repeats)[next]
    call check(all(values == 100 * next + repeats), 'get with a repeated subscript')
    plane = plane_of(next)
    square = m(v4, v2)[next]
    call check(all(square == plane(v4, v2)), 'get with two vectors')
    values = m(v4, 2)[next]
    call check(all(values == plane(v4, 2)), 'get with a vector and a subscript')
  end subroutine

  subroutine overlap()
    call reset()
    a(2:12)[me] = a(1:11)
    model(2:12) = model(1:11)
    call compare('put that overlaps its source')
    a(3:11:2) = a(1:9:2)[me]
    model(3:11:2) = model(1:9:2)
    call compare('get that overlaps its source')
    a(12:1:-1)[me] = a(:)[me]
    model = model(12:1:-1)
    call compare('reversal in place')
    a(3:11:2)[next] = a(1:9:2)[next]
    model(3:11:2) = model(1:9:2)
    call compare('overlap on another image')
  end subroutine

  subroutine components_of_elements()
    type pair
      integer :: first
      real(8) :: second
    end type
    type(pair), save :: pairs(4)[*]
    type(pair) :: whole(2)
    integer :: firsts(4)
    real(8) :: seconds(4)
    pairs = [(pair(10 * me + i, -i), i = 1, 4)]
    sync all
    whole = pairs(4:1:-3)[next]
    call check(all(whole%first == 10 * next + [4, 1]), 'section of derived type')
    firsts = pairs(:)[next]%first
    call check(all(firsts == 10 * next + [1, 2, 3, 4]), 'first component of each element')
#if __GNUC__ >= 15
    ! Earlier versions leave out the component's offset.
    seconds = pairs(:)[next]%second
    call check(all(seconds == [-1, -2, -3, -4]), 'second component of each element')
#endif
    sync all
    pairs(1:3:2)[next]%first = [me, -me]
    sync all
    firsts = [previous, 10 * me + 2, -previous, 10 * me + 4]
    call check(all(pairs%first == firsts), 'put to components')
    call check(all(pairs%second == [-1, -2, -3, -4]), 'beside those components')
  end subroutine

  subroutine between_remote_images()
    integer :: source
    source = modulo(me - 3, n) + 1
    call reset()
    a(:)[next] = b(:)[previous]
    model = -line_of(source)
    call compare('remote to remote')
    m(4, 4:0:-2)[next] = b(1:9:4)[previous]
    plane(4, 4:0:-2) = -100 * source - [1, 5, 9]
    call compare('remote to remote with strides')
    a(2:4)[next] = b(7)[previous]
    model(2:4) = -100 * source - 7
    call compare('remote scalar to a remote section')
  end subroutine
end program
