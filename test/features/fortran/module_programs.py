"""Writes a program that calls the shmem module's generic routines in every kind."""

INTEGERS = [f"integer({kind})" for kind in (1, 2, 4, 8)]
REALS = ["real(4)", "real(8)", "real(16)"]
COMPLEXES = ["complex(4)", "complex(8)"]
LOGICALS = ["logical(1)", "logical(4)"]
SIZES = {"8": "integer(1)", "16": "integer(2)", "32": "real(4)", "64": "real(8)",
         "128": "complex(8)", "mem": "integer(1)"}

# In these, $ stands for a context or for none, # for the kind of a count, and @ for a size.
# Each PE's x begins as v(:, me), and y as zero. A line that begins with ? is checked.
TRANSFERS = """
call shmem_put@($y, x, 2#, next); call shmem_put@_nbi($y(3), x(3), 1#, next)
call shmem_put@_signal($y(4), x(4), 1#, signal, 1, SHMEM_SIGNAL_ADD, next)
call shmem_put@_signal_nbi($y(5:), x(5:), 1#, signal, 1_8, SHMEM_SIGNAL_ADD, next)
call shmem_barrier_all()
? all(y(:5) == v(:5, previous)) .and. y(6) == zero .and. signal == 2
y = zero; call shmem_get@($y, x, 2#, next); call shmem_get@_nbi($y(3:), x(3:), 3#, next)
call shmem_barrier_all()
? all(y(:5) == v(:5, next)) .and. y(6) == zero
"""
STRIDED = """
call shmem_iput@($y, x, 5#, 1#, 2#, next); call shmem_ibput@($y(2), x, 2#, 3#, 2#, 2#, next)
call shmem_barrier_all()
? all(y == v([1, 1, 2, 4, 5, 2], previous))
call shmem_iget@($y, x, 5#, 2#, 2#, next); call shmem_ibget@($y(2), x, 2#, 4#, 2#, 2#, next)
? all(y == v([1, 1, 2, 5, 6, 3], next))
"""
VALUES = """
call shmem_p($y(2), x(2), next); call shmem_barrier_all()
? y(2) == v(2, previous) .and. y(3) == zero
? shmem_g($x(3), next) == v(3, next)
"""
MOVES = """
call shmem_broadcast@(world, y, x, 5#, 1)
? all(y(:5) == v(:5, 1)) .and. y(6) == zero
call shmem_fcollect@(world, y, x, 2#)
? all(y == [v(:2, :)])
call shmem_collect@(world, y, x, me + 1#)
? all(y == [v(:1, 0), v(:2, 1), v(:3, 2)])
call shmem_alltoall@(world, y, x, 2#)
? all(y == [v(2 * me + 1:2 * me + 2, :)])
call shmem_alltoalls@(world, y, x, 2#, 1#, 1#)
? all(y(::2) == v(me + 1, :))
"""
ARITHMETIC = """
call shmem_sum_reduce(world, y, x, 6#)
? all(y == sum(v, 2))
call shmem_prod_reduce(world, y, x, 2#)
? all(y(:2) == product(v(:2, :), 2))
call shmem_sum_inscan(world, y, x, 6#)
? all(y == sum(v(:, :me), 2))
call shmem_sum_exscan(world, y, x, 6#)
? all(y == sum(v(:, :me - 1), 2))
"""
REDUCE = """
call shmem_{}_reduce(world, y, x, 6#)
? all(y == {}(v, 2))
"""
SWAPS = """
? shmem_atomic_fetch($x(1), next) == v(1, next)
? shmem_atomic_swap($x(2), v(1, 0), next) == v(2, next)
call shmem_atomic_set($x(3), v(1, 0), next); call shmem_atomic_fetch_nbi($y(1), x(4), next)
call shmem_atomic_swap_nbi($own, x(5), v(1, 0), next); call shmem_barrier_all()
? all(x([2, 3, 5]) == v(1, 0)) .and. y(1) == v(4, next) .and. own == v(5, next)
"""
COUNTING = """
call shmem_atomic_inc($x(1), next); call shmem_atomic_fetch_inc_nbi($y(1), x(2), next)
? shmem_atomic_fetch_inc($x(3), next) == v(3, next)
? shmem_atomic_compare_swap($x(4), v(4, next), zero, next) == v(4, next)
call shmem_atomic_compare_swap_nbi($y(2), x(5), v(5, next), zero, next); call shmem_barrier_all()
? all(x(:3) == v(:3, me) + 1) .and. all(x(4:5) == 0) .and. all(y(:2) == v([2, 5], next))
"""
UPDATE = """
call shmem_atomic_{0}($x(1), v(5, 0), next)
call shmem_atomic_fetch_{0}_nbi($y(1), x(2), v(5, 0), next)
? shmem_atomic_fetch_{0}($x(3), v(5, 0), next) == v(3, next)
call shmem_barrier_all()
? all(x(:3) == {1}) .and. y(1) == v(2, next)
"""
UPDATES = {"add": "v(:3, me) + v(5, 0)",
           **{name: f"{function}(v(:3, me), v(5, 0))"
              for name, function in (("and", "iand"), ("or", "ior"), ("xor", "ieor"))}}
WAITS = """
call shmem_p(y(2), v(1, 0), next); call shmem_wait_until(y(2), SHMEM_CMP_NE, zero)
? shmem_test(y(2), SHMEM_CMP_EQ, v(1, 0))
call shmem_wait_until_all(y, 3#, [1, 0, 1], SHMEM_CMP_GT, zero)
call shmem_wait_until_all_vector(x, 6#, SHMEM_CMP_EQ, v(:, me))
? .not. shmem_test_all(y, 3#, SHMEM_CMP_GT, zero)
? shmem_test_all_vector(y, 2#, [1, 0], SHMEM_CMP_EQ, v(1, [1, 0]))
? shmem_wait_until_any(y, 6#, SHMEM_CMP_GT, zero) == 2
? shmem_wait_until_any_vector(x, 2#, SHMEM_CMP_EQ, [zero, x(2)]) == 2
? shmem_test_any(y, 2#, [0, 1], SHMEM_CMP_GT, zero) == 0
? shmem_test_any_vector(x, 2#, SHMEM_CMP_EQ, [x(1), zero]) == 1
? shmem_wait_until_some(y, 3#, found, SHMEM_CMP_EQ, zero) == 2
? all(found(:2) == [1, 3])
? shmem_wait_until_some_vector(x, 3#, found, [1, 0, 0], SHMEM_CMP_EQ, v(:, me)) == 2
? all(found(:2) == [2, 3])
? shmem_test_some(y, 3#, found, SHMEM_CMP_LT, zero) == 0
? shmem_test_some_vector(x, 3#, found, SHMEM_CMP_GT, [x(1), x(2), zero]) == 1
? found(1) == 3
"""
POINTERS = """
call shmem_allocate(p, [6#, 2#]); p(:, 2) = x; call shmem_barrier_all()
call shmem_get(y, p(:, 2), 6, next); call shmem_deallocate(p)
? all(y == v(:, next))
"""


def cases():
    """Each is a body, a type and a size."""
    numbers = INTEGERS + REALS + COMPLEXES
    atomic = INTEGERS[2:]
    for bodies, types in (
            ([TRANSFERS, STRIDED, MOVES, POINTERS], numbers + LOGICALS),
            ([VALUES], [name for name in numbers + LOGICALS if name != "real(16)"]),
            ([ARITHMETIC], numbers),
            ([REDUCE.format(name, f"{name}val") for name in ("max", "min")], INTEGERS + REALS),
            ([REDUCE.format(*pair) for pair in (("and", "iall"), ("or", "iany"),
                                                ("xor", "iparity"))], INTEGERS),
            ([SWAPS], atomic + REALS[:2]),
            ([COUNTING, *(UPDATE.format(*pair) for pair in UPDATES.items())], atomic),
            ([WAITS], INTEGERS[1:])):
        yield from ((body, name, "") for body in bodies for name in types)
    for size, name in SIZES.items():
        yield TRANSFERS, name, size
        yield (MOVES if size == "mem" else STRIDED), name, size


def subroutine(number, body, declaration, size, is_plain):
    body = (body.replace("@", size).replace("$", "" if is_plain else "SHMEM_CTX_DEFAULT, ")
            .replace("#", "" if is_plain else "_c_size_t"))
    values, zero = "numbers", "0"
    if declaration in LOGICALS:
        values, zero, body = "mod(numbers, 3) /= 0", ".false.", with_eqv(body)
    lines = [f"call check(logical({line[2:]}, 4), '{declaration} in case{number}: {line[2:]}')"
             if line.startswith("?") else line for line in body.splitlines()]
    return "\n".join([
        f"subroutine case{number}()", f"{declaration}, save, target :: x(6), y(6)",
        f"{declaration} :: v(6, 0:2), zero, own", f"{declaration}, pointer :: p(:, :)",
        f"v = {values}; zero = {zero}; x = v(:, me); y = zero; signal = 0",
        "call shmem_barrier_all()", *lines, "call shmem_barrier_all()", "end subroutine"])


def with_eqv(body):
    """Logical values have an operator of their own, which binds less tightly than .and."""
    def convert(line):
        terms = (term if "signal" in term else f"({term.replace('==', '.eqv.')})"
                 for term in line[2:].split(" .and. "))
        return "? " + " .and. ".join(terms)

    return "\n".join(convert(line) if line.startswith("?") else line for line in body.splitlines())


def every_kind():
    routines = [(*case, is_plain) for case in cases() for is_plain in (True, False)]
    return "\n".join([
        "use module_checks", "implicit none", "integer(8), save, target :: signal",
        "integer :: found(3), numbers(6, 0:2), i, j",
        "numbers = reshape([((i + j, i = 1, 6), j = 0, 2)], [6, 3])", "call start()",
        *(f"call case{number}()" for number in range(len(routines))), "call finish()", "contains",
        *(subroutine(number, *routine) for number, routine in enumerate(routines)), "end\n"])
