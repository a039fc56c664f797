"""The Fortran interface, through oshfort."""

import re
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import BUILD, SCRATCH, SOURCE, run, source_of

CHECKS = source_of("fortran_checks.f90")

# The width in bytes that each part of a name stands for.
TYPES = {"integer": 4, "logical": 4, "real": 4, "double": 8, "complex": 8}
SET_SIZES = {"4": 4, "8": 8, "32": 4, "64": 8, "": 8}
SIZES = {**SET_SIZES, "128": 16}
INTEGERS = {"int4": "integer(4)", "int8": "integer(8)"}
REALS = {"real4": "real(4)", "real8": "real(8)"}
COMPLEXES = {"comp4": "complex(4)", "comp8": "complex(8)"}

# In these, x starts as `big + me`, which fills both halves of an 8-byte integer.
SWAPS = """
call check(shmem_T_fetch(x, next) == big + next)
call check(shmem_T_swap(x, big + 5, next) == big + next)
call shmem_T_set(x, big + 6, next); call shmem_barrier_all(); call check(x == big + 6)
"""
ADDS = """
call shmem_T_add(x, big, next); call shmem_T_inc(x, next); call shmem_quiet()
call check(shmem_T_fadd(x, -big, next) == 2 * big + next + 1)
call check(shmem_T_finc(x, next) == big + next + 1)
call check(shmem_T_cswap(x, big, -big, next) == big + next + 2)
call check(shmem_T_cswap(x, big + next + 2, -big, next) == big + next + 2)
call shmem_T_wait_until(x, SHMEM_CMP_LT, 0 * big); call check(x == -big)
call shmem_barrier_all()
call shmem_T_set(x, big, next); call shmem_T_wait(x, -big); call check(x == big)
"""
UNTYPED = """
call check(shmem_swap(x, 1, next) == big + next)
call shmem_wait_until(x, SHMEM_CMP_EQ, 1); call shmem_barrier_all()
i = shmem_swap(x, 2, next); call shmem_wait(x, 1); call check(x == 2)
"""
REDUCE = """
from = [2 * me + 3, -1]; to = 0
call shmem_T_{}_to_all(to, from, 2, 0, 0, pes, work, psync); call check(all(to == [{}, 0]))
"""
# Of 3, 5 and 7, and of -1 three times.
BITWISE = {"and": "1, -1", "or": "7, -1", "xor": "1, -1"}
ORDERED = {"max": "7, -1", "min": "3, -1"}
ARITHMETIC = {"sum": "15, -3", "prod": "105, -1"}


def untyped_calls():
    def names(pattern, widths):
        return [(pattern.format(part), width) for part, width in widths.items()]

    for way, sender in ("put", "previous"), ("get", "next"):
        for end in "", "_nbi":
            for name, width in (names(f"shmem_{{}}_{way}{end}", {**TYPES, "character": 1}) +
                                names(f"shmem_{way}{{}}{end}", {**SIZES, "mem": 1})):
                yield name, f"check_transfer({name}, {width}, {sender})"
        for name, width in names(f"shmem_{{}}_i{way}", TYPES) + names(f"shmem_i{way}{{}}", SIZES):
            yield name, f"check_strided({name}, {width}, {sender})"
    for kind, more in (("broadcast", ""), ("alltoall", ""), ("alltoalls", ""), ("collect", ", 1"),
                       ("fcollect", ", 0")):
        for name, width in names(f"shmem_{kind}{{}}", SET_SIZES):
            yield name, f"check_{kind.lstrip('f')}({name}, {width}{more})"


def typed_blocks():
    def reductions(results):
        return [REDUCE.format(*item) for item in results.items()]

    for types, bodies in (
            ({**INTEGERS, **REALS}, [SWAPS]), (INTEGERS, [ADDS, *reductions(BITWISE)]),
            ({"default": "integer"}, [UNTYPED]),
            ({**INTEGERS, **REALS, "real16": "real(16)"}, reductions({**ORDERED, **ARITHMETIC})),
            (COMPLEXES, reductions(ARITHMETIC))):
        for name, declaration in types.items():
            for body in bodies:
                body = body.replace("_T_", f"_{name}_")
                yield f"""block
                    {declaration}, save :: x, big, from(2), to(3), work(16)
                    big = {"2_8**40" if name == "int8" else "1000"}; x = big + shmem_my_pe()
                    call begin('{re.search("shmem_[^(]*", body)[0]}') {body}
                    end block"""


def every_routine():
    calls = list(untyped_calls())
    return "\n".join([
        "use fortran_checks", "implicit none", "integer :: i",
        *(f"external {name}" for name, _ in calls), "call shmem_init()",
        *(f"call begin('{name}'); call {call}" for name, call in calls), *typed_blocks(),
        "call shmem_finalize()", "print '(a)', 'ok'", "end\n"])


@unittest.skipUnless((BUILD / "bin/oshfort").exists(), "Weft was configured without Fortran")
class Fortran(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.runtime = cls.build("runtime", CHECKS, source_of("fortran_runtime.f90"))

    @staticmethod
    def build(name, *arguments):
        result = run("oshfort", *arguments, "-o", name, cwd=SCRATCH)
        assert result.returncode == 0, result.stderr
        return SCRATCH / name

    def assert_passes(self, *command, env):
        self.assert_succeeds(launch(*command, pes=3, env=env), ["ok"] * 3)

    def test_every_transfer_atomic_and_collective(self):
        (SCRATCH / "every.f90").write_text(every_routine())
        every = self.build("every", CHECKS, "every.f90")
        for env in MEMORY, FABRIC, MIXED:
            self.assert_passes(every, env=env)

    def test_the_other_routines(self):
        for scenario in "queries", "locks", "threads", "stop":
            for env in MEMORY, MIXED:
                with self.subTest(scenario, env=env):
                    self.assert_passes(self.runtime, scenario, env=env)

    def test_the_heap_reports_each_status(self):
        result = launch(self.runtime, "heap", env={"SHMEM_SYMMETRIC_SIZE": "64M"})
        self.assertEqual((result.returncode, result.stdout), (0, "ok\nok\n"), result.stderr)
        self.assertIn("raise SHMEM_SYMMETRIC_SIZE", result.stderr)

    def test_no_routine_goes_untested(self):
        symbols = run("nm", "-D", "--defined-only", BUILD / ".libs/libweft.so").stdout
        routines = set(re.findall(r" W (\w*[^_])_\b", symbols))
        programs = SOURCE.glob("test/features/*/*.f*")
        text = every_routine() + "".join(file.read_text() for file in programs)
        self.assertGreater(len(routines), 180)
        self.assertEqual(routines - set(re.findall(r"\w+", text.lower())), set())

    def test_fixed_form(self):
        for flags in [], ["-O2", "-ffixed-line-length-none"], ["-fsecond-underscore"]:
            old = self.build("old", source_of("fixed_form.f"), *flags)
            self.assert_succeeds(launch(old), ["1.5", "2"])

    def test_global_exit_flushes_fortrans_buffers(self):
        with open(SCRATCH / "output", "w"):  # Only output to a file is buffered.
            result = launch("sh", "-c", 'exec "$0" global_exit >>output', self.runtime, cwd=SCRATCH)
        self.assertEqual((result.returncode, (SCRATCH / "output").read_text()), (5, "ok\nok\n"))

    def test_mistakes_are_explained_in_fortrans_terms(self):
        for scenario, message in (("negative_count", "SHMEM_PUTMEM: nelems is -2"),
                                  ("allocatable", "SHMEM_PUTMEM: dest .* SAVE .* SHPALLOC"),
                                  ("heap_abort", "SHPALLOC: length is -1")):
            self.assert_fails(launch(self.runtime, scenario), message)

    def test_wider_default_kinds_draw_a_warning(self):
        result = run("oshfort", "-fdefault-real-8", "-show")
        self.assertIn("-fdefault-real-8", result.stdout)
        self.assertRegex(result.stderr, "oshfort: warning: .*4 bytes")


if __name__ == "__main__":
    unittest.main()
