"""The shmem module, through oshfort."""

import json
import re
import sys
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch, without_seed
from module_programs import every_kind
from support import BUILD, SCRATCH, SOURCE, marked, run, source_of

sys.path.append(str(SOURCE / "src/api"))
from generator.routines import routines_in  # noqa: E402
from tables import FAMILIES  # noqa: E402

# The standard's routines that the module does not have under their own names, apart from the
# deprecated ones, which shmem.fh has.
ELSEWHERE = {
    "shmem_signal_set": "is shmem_set_signal, since Fortran would take it for SHMEM_SIGNAL_SET",
    "shmem_signal_add": "is shmem_add_signal, since Fortran would take it for SHMEM_SIGNAL_ADD",
}

DECLARATIONS = """use shmem
    integer, save :: i(4), pe
    integer(8), save :: long
    real, save :: r(4)
    real, allocatable :: heap(:)
    type(shmem_team_t) :: team
    type(shmem_ctx_t) :: ctx
    """
MISTAKES = (
    "call shmem_put(i, r, 4, pe)",
    "call shmem_put(i, i, 4)",
    "call shmem_put(i, i, 4.0, pe)",
    "call shmem_put(team, i, i, 4, pe)",
    "call shmem_put(i + 1, i, 4, pe)",
    "call shmem_get(i([1, 3]), i, 2, pe)",
    "call shmem_atomic_add(r(1), 1.0, pe)",
    "call shmem_atomic_add(long, 1.0, pe)",
    "call shmem_and_reduce(team, r, r, 4)",
    "call shmem_sum_reduce(ctx, i, i, 4)",
    "call shmem_put_signal(i, i, 4, pe, 1, SHMEM_SIGNAL_SET, pe)",
    "call shmem_barrier_all(pe)",
    "call shmem_allocate(heap, 4)",
    "pe = shmem_team_my_pe(0)",
    "print *, team == ctx",
)


def module_source():
    [file, *_] = (path for top in (BUILD, SOURCE) for path in top.glob("include/weft/shmem.f90"))
    return file.read_text()


def generic_names():
    return set(re.findall(r"^ *interface (shmem_\w+)", module_source(), re.M))


@unittest.skipUnless(any(BUILD.glob("include/weft/*/shmem.mod")), "needs gfortran 11 or later")
class Module(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.compile("-c", source_of("module_checks.f90"))
        cls.runtime = cls.build(source_of("module_runtime.f90"), "-O2", "-g")

    @staticmethod
    def compile(*arguments):
        result = run("oshfort", *arguments, cwd=SCRATCH, timeout=200)
        assert result.returncode == 0, result.stderr

    @classmethod
    def build(cls, source, *flags):
        cls.compile(source, "module_checks.o", *flags, "-o", source.stem)
        return SCRATCH / source.stem

    def assert_passes(self, *command, env):
        self.assert_succeeds(without_seed(launch(*command, pes=3, env=env)), ["ok"] * 3)

    def test_every_standard_routine_is_there(self):
        rows = [row for family in FAMILIES if family.header == "shmem.h" for row in family.rows
                if not row.replaced_by]
        names = {row.generic_name if row.generic else routine.name
                 for row in rows for routine in routines_in(row)}
        self.assertGreater(len(names), 150)
        self.assertEqual(names - generic_names(), set(ELSEWHERE))

    def test_the_library_exports_exactly_the_modules_procedures(self):
        symbols = run("nm", "-D", "--defined-only", BUILD / ".libs/libweft.so").stdout
        names = r"weft_f_\w*[^\W_]"
        self.assertEqual(set(re.findall(names, symbols)), set(re.findall(names, module_source())))

    def test_no_routine_goes_untested(self):
        text = every_kind() + "".join(file.read_text() for file in
                                      SOURCE.glob("test/features/fortran/module_*.f90"))
        called = set(re.findall(r"(shmem_\w+)\(", text))
        # These are second names of the procedures that take a context.
        called |= {name.replace("_", "_ctx_", 1) for name in (*called, *ELSEWHERE)}
        self.assertEqual(generic_names() - called, set())

    def test_every_kind(self):
        (SCRATCH / "every_kind.f90").write_text(every_kind())
        program = self.build(SCRATCH / "every_kind.f90", "-ffree-line-length-none")
        for env in MEMORY, MIXED:
            self.assert_passes(program, env=env)

    def test_sections(self):
        program = self.build(source_of("module_sections.f90"), "-O2", "-std=f2018")
        for env in MEMORY, FABRIC, MIXED:
            self.assert_passes(program, env=env)
        self.assert_passes("--check", program, env=MIXED)

    def test_the_other_routines(self):
        for env in MEMORY, MIXED:
            self.assert_passes(self.runtime, "all", env=env)

    def test_beside_coarrays(self):
        program = self.build(source_of("module_with_coarrays.f90"), "-O2", "-fcoarray=lib")
        for env in MEMORY, MIXED:
            self.assert_passes(program, env=env)

    def test_wrong_calls_do_not_compile(self):
        for statement in "call shmem_put(ctx, i, i, 4, pe)", *MISTAKES:
            with self.subTest(statement):
                (SCRATCH / "wrong.f90").write_text(f"{DECLARATIONS}{statement}\nend\n")
                result = run("oshfort", "-fsyntax-only", "wrong.f90", cwd=SCRATCH)
                self.assertEqual(result.returncode, int(statement in MISTAKES), result.stderr)
                self.assertEqual("wrong.f90:8:" in result.stderr, statement in MISTAKES)

    def test_mistakes_are_explained(self):
        for scenario, message in (
                ("long_count", "SHMEM_PUT: the call needs 4 elements of dest, which has only 3"),
                ("long_stride", "SHMEM_IGET: the call needs 5 elements of source"),
                ("backwards", "SHMEM_IPUT: a negative stride leaves dest"),
                ("negative", "SHMEM_GET: nelems is -2"),
                ("short_dest", "SHMEM_COLLECT: the call needs 6 elements of dest"),
                ("lengths", "SHMEM_PUT: dest has strings of length 3 and source of length 4"),
                ("component", "SHMEM_PUT: dest .* temporary copy"),
                ("rank", "SHMEM_ALLOCATE: the size of shape is 1, but the pointer has rank 2"),
                ("no_room", "SHMEM_ALLOCATE: the symmetric heap has no room"),
                ("no_stat", "SHMEM_TEAM_SPLIT_STRIDED: .* pass stat")):
            self.assert_fails(launch(self.runtime, scenario), message)

    def test_checking_names_the_programs_lines(self):
        report = launch("--check", self.runtime, "race").stderr
        for mark in "@section", "@column":
            self.assertRegex(report, marked("module_runtime.f90", f"SHMEM_PUT.*{mark}"))

    def test_the_profile_names_the_programs_lines(self):
        launch("--profile", "page.html", self.runtime, "race", cwd=SCRATCH, check=True)
        text = (SCRATCH / "page.json").read_text()
        counts = {row["routine"]: (row["calls"], row["bytes"])
                  for row in json.loads(text)["routines"]}
        self.assertEqual((counts["SHMEM_PUT"], counts["SHMEM_MAX_REDUCE"]), ((2, 28), (2, 8)))
        for mark in "@section", "@column", "@reduce":
            self.assertRegex(text, marked("module_runtime.f90", mark))


if __name__ == "__main__":
    unittest.main()
