"""The job suite itself: it leaves no routine out, and a failure on one PE fails the job."""

import os
import pathlib
import subprocess
import unittest

BUILD = pathlib.Path(os.environ["WEFT_BUILD"])
SUITE = BUILD / "test" / "job" / "suite"
LIBRARY = BUILD / ".libs" / "libweft.so"


def dynamic_symbols(path, which):
    listing = subprocess.check_output(["nm", "--dynamic", which, path], text=True)
    return {line.split()[-1].partition("@")[0] for line in listing.splitlines()}


def run_failing(name):
    return subprocess.run(["oshrun", "--timeout", "50", "-np", "3", SUITE,
                           "--gtest_also_run_disabled_tests", f"--gtest_filter=*Failing.{name}"],
                          capture_output=True, text=True, timeout=60)


class Suite(unittest.TestCase):
    def test_every_exported_routine_is_used(self):
        exported = dynamic_symbols(LIBRARY, "--defined-only")
        # Each routine has a profiling twin, which tells routines from other symbols.
        routines = {name for name in exported if f"p{name}" in exported}
        self.assertGreaterEqual(len(routines), 1788)
        unused = routines - dynamic_symbols(SUITE, "--undefined-only")
        # Fortran's names end in an underscore, and test_fortran.py makes the same check of them.
        self.assertEqual([name for name in unused if not name.endswith("_")], [])
        others = exported - routines - {f"p{name}" for name in routines}
        others -= {f"{name}_" for name in routines if name.endswith("_")}
        self.assertEqual([name for name in others if "shmem" in name], [])

    def test_a_failure_on_one_pe_fails_the_job(self):
        for name in "AndCarryingOn", "AndLeavingTheOthersWaiting":
            with self.subTest(name):
                result = run_failing(name)
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertIn(f"[PE 1] FAILED DISABLED_Failing.{name}", result.stderr)
                self.assertNotIn("[PE 0] FAILED", result.stderr)

    def test_globalexit_ends_the_job_with_its_status(self):
        result = run_failing("ByTheOldestNameOfGlobalExit")
        self.assertEqual(result.returncode, 7, result.stderr)


if __name__ == "__main__":
    unittest.main()
