"""Programs that use both MPI and OpenSHMEM.

They are built with the system's Open MPI, and with the one beside WEFT_TEST_PRTERUN if that is set.
"""

import os
import pathlib
import shutil
import unittest

import launchers
from coarray_support import checks_object, needs_fortran, oshfort
from support import SCRATCH, pmix_version, run, source_of

ORDERS = ["+mpi +shmem -shmem -mpi", "+mpi +shmem -mpi -shmem", "+shmem +mpi -mpi -shmem",
          "+shmem +mpi -shmem -mpi"]
PRTERUN = os.environ.get("WEFT_TEST_PRTERUN")
# A PE that polls for MPI must leave the processor to the others.
SETTINGS = {"OMPI_MCA_mpi_yield_when_idle": "1"}


class HybridTests:
    tools: pathlib.Path

    @classmethod
    def setUpClass(cls):
        cls.hybrid = SCRATCH / cls.__name__
        # Weft comes before MPI on this link line, where it could force its own PMIx on MPI.
        run("oshcc", source_of("hybrid.c"), "-o", cls.hybrid, check=True,
            env={"WEFT_CC": str(cls.tools / "mpicc"), "OMPI_CC": "cc"})

    def check(self, orders, *start, wrapper=()):
        for order in orders:
            with self.subTest(order):
                result = launchers.launch(*start, "-np", 4, *wrapper, self.hybrid, *order.split(),
                                          env=SETTINGS)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertCountEqual(result.stdout.splitlines(),
                                      [f"PE {pe} of 4" for pe in range(4)])

    def test_under_oshrun(self):
        self.check(ORDERS + ["+shmem -shmem +mpi -mpi"], "oshrun")

    def test_shmem_starts_after_mpi_has_finished_or_pmix_is_named(self):
        order = "+mpi -mpi +shmem -shmem"
        if pmix_version() >= (4, 1):
            self.check([order], "oshrun")
        # A PE learns the version of its launcher's PMIx from this variable.
        result = launchers.launch(self.tools / "mpirun", "-H", "hosta:2", "--bind-to", "none",
                                  "env", "PMIX_VERSION=3.2.3", self.hybrid, *order.split(),
                                  env=SETTINGS)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("needs PMIx 4.1 or later, but the launcher has 3.2.3", result.stderr)

    def test_shmem_starts_while_another_pe_is_still_in_mpi_finalize(self):
        if pmix_version() < (4, 1):
            self.skipTest("PMIx before 4.1 does not let a PE join again")
        mpirun = [self.tools / "mpirun", "--bind-to", "none", "-H", "hosta,hostb:3"]
        for start in ["oshrun"], mpirun:
            self.check(["+mpi -mpi +shmem -shmem"], *start, wrapper=launchers.slow_to_disconnect())

    def test_a_program_that_never_starts_shmem_ends_well(self):
        self.check(["+mpi -mpi"], self.tools / "mpirun", "--bind-to", "none", "-H", "hosta:4")

    def test_under_oshrun_on_virtual_hosts(self):
        self.check(ORDERS[1:3], "oshrun", "--virtual-hosts", 2)

    def test_under_mpirun_on_two_hosts(self):
        self.check(ORDERS, self.tools / "mpirun", "--bind-to", "none", "-H", "hosta:2,hostb:2")

    def test_mpi_abort_ends_the_job(self):
        result = launchers.launch("oshrun", "-np", 2, self.hybrid, "+shmem", "+mpi", "abort")
        self.assertEqual(result.returncode, 7, result.stderr)


class SystemMpi(HybridTests, unittest.TestCase):
    tools = pathlib.Path(shutil.which("mpicc") or "").parent

    @needs_fortran
    def test_coarrays_mix_with_both(self):
        calls = SCRATCH / "coarray_mixing_mpi.o"
        run("mpicc", "-c", source_of("coarray_mixing_mpi.c"), "-o", calls, check=True,
            env={"OMPI_CC": "cc"})
        libraries = run("mpicc", "--showme:link", check=True).stdout.split()
        program = SCRATCH / "coarray_mixing"
        oshfort(source_of("coarray_mixing.f90"), checks_object(), calls, *libraries, "-o", program)
        two_hosts = [self.tools / "mpirun", "--bind-to", "none", "-H", "hosta:2,hostb:2"]
        for start, order in (["oshrun"], []), (["oshrun"], ["late"]), (two_hosts, []):
            with self.subTest(start=start, order=order):
                result = launchers.launch(*start, "-np", 4, program, *order, env=SETTINGS)
                self.assertEqual((result.returncode, result.stdout), (0, "ok\n" * 4), result.stderr)

    @needs_fortran
    def test_coarrays_start_mpi_only_for_a_program_that_cannot(self):
        source = source_of("coarray_mixing_mpi.c")
        libraries = run("mpicc", "--showme:link", check=True).stdout.split()
        own, shared = SCRATCH / "without_init.o", SCRATCH / "libwith_init.so"
        for options in ["-c", "-DWITHOUT_INIT", "-o", own], ["-shared", "-fPIC", "-o", shared]:
            run("mpicc", source, *options, check=True, env={"OMPI_CC": "cc"})
        # In the second program, the executable uses MPI, and only a library calls MPI_Init.
        user = SCRATCH / "without_start.o"
        run("objcopy", "--localize-symbol=start_mpi", "--localize-symbol=stop_mpi", own, user,
            check=True)
        for name, parts in ("without_init", [own]), ("init_in_library", [user, shared]):
            with self.subTest(name):
                program = SCRATCH / name
                oshfort(source_of("coarray_mixing.f90"), checks_object(), *parts, *libraries,
                        "-o", program)
                result = launchers.launch("mpirun", "--bind-to", "none", "-H", "hosta:2,hostb:2",
                                          "-np", 4, program, env=SETTINGS)
                self.assertEqual((result.returncode, result.stdout), (0, "ok\n" * 4), result.stderr)


@unittest.skipUnless(PRTERUN, "WEFT_TEST_PRTERUN does not name a prterun")
class OpenMpi5(HybridTests, unittest.TestCase):
    tools = pathlib.Path(PRTERUN or "").parent


if __name__ == "__main__":
    launchers.skip_unless(
        shutil.which("mpicc") and
        run("mpicc", "-E", "-xc", "-include", "mpi.h", os.devnull).returncode == 0,
        "mpi.h (libopenmpi-dev) is not installed")
    launchers.main()
