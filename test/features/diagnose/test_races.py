"""oshrun --check finds each race at its two lines, and faults no correct program.

With WEFT_TEST_SOAK, each scenario also runs as a job of its own, and each file ten times.
"""

import os
import re
import shutil
import signal
import unittest

import race_model
from job_support import MEMORY, MIXED, TestCase, each_pe, launch
from support import BUILD, SCRATCH, SOURCE, marked, program, run, source_of

IS_SOAK = "WEFT_TEST_SOAK" in os.environ
SEED_LINE = r"\[PE 0\] check: puts are delayed.*\n"
SIDE = r"  PE \d+.* at [\w.]+:(\d+) .*\n"
REPORT = re.compile(rf"^\[PE \d+\] data race: .*\n{SIDE}{SIDE}  (.*)\n", re.MULTILINE)
HOOKS = ("-g", "-O1", "-fcheck-shmem")
CAVEAT = "may be false if the program polls a volatile variable"


def marks_volatiles():
    """Whether the compiler is gcc 11, clang 11 or later."""
    return int(run("oshcc", "-dumpversion").stdout.split(".")[0]) >= 11


def habits(*flags):
    return program("habits.c", *flags, "-ldl")


def checked(built, *arguments, pes=3, env=MEMORY):
    return launch("--check", built, *arguments, pes=pes, env=env, cwd=SCRATCH)


def reported(result):
    """Each report's two lines, and its cure."""
    return [(tuple(sorted(map(int, lines))), cure)
            for *lines, cure in REPORT.findall(result.stderr)]


def scenarios_of(name):
    """For each scenario of a file, its two lines and the pattern for its cure."""
    found, lines, cure, scenario = {}, [], "", None
    for number, line in enumerate(source_of(name).read_text().splitlines(), 1):
        lines += [number] * ("/* race */" in line)
        cure = (re.findall(r"/\* cure: (.*) \*/", line) or [cure])[0]
        scenario = (re.findall(r"^RACE\((\w+)\)", line) or [scenario])[0]
        if scenario and (line == "}" or line.startswith("RACE") and line.endswith("}")):
            found[scenario] = (lines[0], lines[-1]), cure
            lines, cure, scenario = [], "", None
    return found


class RaceTestCase(TestCase):
    def assert_clean(self, result):
        self.assertRegex(result.stderr, rf"\A{SEED_LINE}\Z")
        self.assertEqual(result.returncode, 0)

    def assert_reports(self, result, pairs):
        self.assertCountEqual([lines for lines, _ in reported(result)], pairs, result.stderr)
        self.assert_fails(result, f"check: found {len(pairs)} data race")


class Suite(RaceTestCase):
    def finds_all(self, name, *flags, compiler="", paths=(MEMORY, MIXED)):
        name = f"races/{name}"
        built, scenarios = program(name, *flags, compiler=compiler), scenarios_of(name)
        for env in [MEMORY, MIXED] * 10 if IS_SOAK else paths:
            with self.subTest(name, flags=flags, compiler=compiler, env=env):
                result = checked(built, "wrong", env=env)
                self.assert_reports(result, [lines for lines, _ in scenarios.values()])
                cures = dict(reported(result))
                for lines, cure in scenarios.values():
                    self.assertRegex(cures[lines], cure or ".")
                self.assert_clean(checked(built, "right", env=env))
        for scenario, (lines, _) in scenarios.items() if IS_SOAK else ():
            with self.subTest(name, scenario=scenario):
                self.assert_reports(checked(built, "wrong", scenario), [lines])

    def with_both_compilers(self, name, *flags):
        self.finds_all(name, *HOOKS, *flags)
        clang = "clang" if name.endswith(".c") else "clang++"
        if not shutil.which(clang):
            self.skipTest("clang is not installed")
        if run(clang, *flags, "-xc++", "-", "-o", os.devnull, input="int main() {}").returncode:
            self.skipTest(f"clang cannot link with {flags}")
        self.finds_all(name, *HOOKS, *flags, compiler=clang, paths=[MEMORY])

    def test_routines_without_a_rebuild(self):
        self.finds_all("library.c", "-g")
        self.finds_all("library.c", *HOOKS, paths=[MEMORY])

    def test_loads_and_stores(self):
        self.with_both_compilers("program.c")

    def test_extensions(self):
        self.finds_all("extensions.c", *HOOKS)

    def test_posix_threads(self):
        self.with_both_compilers("threads.c")

    def test_cxx_threads(self):
        self.with_both_compilers("threads.cpp", "-std=c++20")

    def test_cxx_waits(self):
        if run("oshc++", "-std=c++20", "-E", "-xc++", "-", input="#include <latch>").returncode:
            self.skipTest("the C++ library has no latches, barriers or semaphores")
        self.with_both_compilers("waits.cpp", "-std=c++20")

    def test_openmp(self):
        self.with_both_compilers("openmp.c", "-fopenmp")

    @unittest.skipUnless((BUILD / "bin/oshfort").exists(), "there is no Fortran compiler")
    def test_fortran(self):
        source, built = source_of("races/fortran.f90"), SCRATCH / "fortran"
        self.assert_succeeds(run("oshfort", *HOOKS, source, "-o", built))
        lines = [number for number, line in enumerate(source.read_text().splitlines(), 1)
                 if line.endswith("! race")]
        self.assert_reports(checked(built, "wrong"), [tuple(lines)])
        self.assert_clean(checked(built, "right"))

    def test_random_programs_with_one_ordering_call_left_out(self):
        source, expected = race_model.write_programs(range(250 if IS_SOAK else 60))
        self.assertTrue(any(expected) and not all(expected))
        (SCRATCH / "random.c").write_text(source)
        self.assert_succeeds(run("oshcc", "-g", "-fcheck-shmem", f"-I{source_of('races')}",
                                 "random.c", "-o", "random", cwd=SCRATCH))
        for env in MEMORY, MIXED:
            self.assert_clean(checked("./random", "right", env=env))
            self.assert_reports(checked("./random", "wrong", env=env), set().union(*expected))


class Habits(RaceTestCase):
    def builds(self):
        return habits("-g"), habits(*HOOKS)

    def test_polling_a_volatile_is_synchronisation(self):
        for flags in ("-g",), HOOKS:
            if flags == HOOKS and not marks_volatiles():
                self.skipTest("gcc before 11 does not tell the checker which loads are volatile")
            for env in MEMORY, MIXED:
                self.assert_clean(checked(habits(*flags), "ring_by_polling", env=env))

    @unittest.skipUnless(shutil.which("gcc"), "needs gcc")
    def test_reports_say_when_the_compiler_hides_polling(self):
        old_gcc = SCRATCH / "old-gcc"
        old_gcc.write_text('#!/bin/sh\n[ "$1" = -dumpversion ] && echo 10.2.1 || exec gcc "$@"\n')
        old_gcc.chmod(0o755)
        built = program("habits.c", *HOOKS, "-ldl", compiler=str(old_gcc))
        self.assert_fails(checked(built, "ring_by_polling"), CAVEAT)
        self.assert_clean(checked(built, "flags_through_pointer"))

        result = checked(habits(*HOOKS), "two_races")
        self.assertEqual(result.stderr.count(CAVEAT), 0 if marks_volatiles() else 2, result.stderr)

    def test_consecutive_stores_through_a_pointer_are_flags(self):
        self.assert_clean(checked(self.builds()[1], "flags_through_pointer"))

    def test_exit_handlers_and_signal_handlers(self):
        for built in self.builds():
            for scenario in "atomics_at_exit", "handler_interrupts_malloc":
                self.assert_clean(checked(built, scenario, pes=2, env={"MALLOC_PERTURB_": "255"}))

    def test_hooks_that_are_loaded_after_init(self):
        plug_in = program("openmp_habits.c", *HOOKS, "-DSTUBS", "-shared", "-fPIC")
        self.assert_clean(checked(self.builds()[0], "late_plug_in", env={"PLUG_IN": str(plug_in)}))

    def test_openmp_however_it_is_linked(self):
        threaded = program("openmp_habits.c", *HOOKS, "-c", "-fopenmp")
        stubs = program("openmp_habits.c", *HOOKS, "-c", "-DSTUBS")
        serial = program("openmp_habits.c", *HOOKS, "-c")
        runtime = "-lomp" if "clang" in run("oshcc", "--version").stdout else "-lgomp"
        for inputs in (threaded, runtime), (serial, stubs):
            self.assert_succeeds(run("oshcc", *HOOKS, *inputs, "-o", "linked", cwd=SCRATCH))
            self.assert_clean(checked("./linked", pes=1))
        self.assert_succeeds(run("oshcc", *HOOKS, serial, "-o", "unlinked", cwd=SCRATCH))
        self.assert_fails(launch("./unlinked", pes=1, cwd=SCRATCH),
                          "cannot find omp_get_thread_num")

    def test_a_source_whose_delivery_is_proven_draws_only_a_warning(self):
        warning = marked("habits.c", rf"\A{SEED_LINE}.* at @reuse: portability warning: .*\n\Z")
        for built in self.builds():
            for races in "on", "off":
                self.assert_fails(checked(built, "reuses_delivered_source",
                                          env={"SHMEM_CHECK_RACES": races}), warning, status=0)

    def test_the_examples(self):
        for name, argument in ("heat", 200), ("bucket_sort", 2):
            self.assert_succeeds(
                run("oshcc", *HOOKS, SOURCE / f"examples/{name}.c", "-o", name, "-lm", cwd=SCRATCH))
            self.assert_clean(checked(f"./{name}", argument, pes=4, env=MIXED))
            self.assert_succeeds(launch(f"./{name}", argument, cwd=SCRATCH))
        self.assert_clean(checked("./heat", 20, pes=64))

    def test_memory_stays_bounded(self):
        # Its 120,000 round trips each wait for the scheduler on a busy machine.
        result = launch("--check", habits(*HOOKS), "long_run", cwd=SCRATCH, time_limit=200)
        self.assert_fails(result, "found 1 data race")
        first, second = map(int, re.findall(r"^\d+", result.stdout, re.MULTILINE))
        # The peak varies by about 8 MiB with timing. The first stretch alone reaches 54 MiB.
        self.assertLess(second - first, 16 << 10)
        self.assertLess(second, 128 << 10)


class Reports(RaceTestCase):
    def two_races(self, pes=3, **env):
        return checked(habits("-g"), "two_races", pes=pes, env=env)

    def test_each_comes_once_and_the_job_runs_to_its_end(self):
        result = self.two_races(pes=16)
        self.assertCountEqual(result.stdout.splitlines(), each_pe("has ended", 16))
        self.assertEqual(len(reported(result)), 2)
        for pattern in [r"data race: bytes 0-7 of count, on PE 0\n"
                        r"  PE \d+ \w+ with shmem_long_[gp] at @update\n",
                        "bytes 16-23 of the block of 32 bytes allocated at @block, on PE 0\n"
                        r"  PE \d+ writes with shmem_long_p at @put\n",
                        "found 2 data races; .*SHMEM_CHECK_IGNORE"]:
            self.assert_fails(result, marked("habits.c", pattern))

    def test_suppressions_as_people_type_them(self):
        block, update = (re.search(r"\d+", marked("habits.c", mark))[0]
                         for mark in ("@block", "@update"))
        for ignored, left in [("count", 1), ("update", 1), (f" src/Habits.c : {update}\r", 1),
                              (f"habits.c:{block}", 1), ("habits.c", 0), ("c*t,, two_races ", 0),
                              ("coun, habits.c:1", 2)]:
            with self.subTest(ignored):
                result = self.two_races(SHMEM_CHECK_IGNORE=ignored)
                self.assertEqual((len(reported(result)), result.returncode), (left, left > 0))

    def test_races_can_be_left_unchecked(self):
        self.assert_clean(self.two_races(SHMEM_CHECK_RACES=" Off\r"))
        self.assert_fails(self.two_races(SHMEM_CHECK_RACES="of"), 'SHMEM_CHECK_RACES is "of"')

    def test_a_global_exit_does_not_hide_a_race(self):
        for scenario in "racy_global_exit", "global_exit_elsewhere":
            for env in MEMORY, MIXED:
                result = checked(habits("-g"), scenario, env=env)
                self.assert_fails(result, r"(?s)data race: .* of count.*found 1 data race")
                self.assertEqual(result.stderr.count("found 1 data race"), 1)

    def test_a_signal_handler_can_end_the_job(self):
        for _ in range(10):
            self.assert_fails(checked(habits("-g"), "global_exit_from_handler", pes=1),
                              "called shmem_global_exit", status=signal.SIGALRM)

    def test_nor_does_a_failed_assertion(self):
        result = launch("--check", "sh", "-c", 'ulimit -c 0; exec "$0" racy_assertion',
                        habits(*HOOKS))
        self.assert_fails(result, marked("habits.c", "at @asserted_put\n.* a load at @assertion"),
                          status=134)

    def test_a_warning_comes_once_for_the_job(self):
        built = habits("-g")
        self.assert_fails(checked(built, "private_reduction", pes=16, env=MIXED),
                          marked("habits.c", rf"\A{SEED_LINE}.* at @private: portability .*\n\Z"),
                          status=0)
        self.assert_clean(checked(built, "private_reduction", env={"SHMEM_CHECK_WARNINGS": "off"}))

    def test_the_hooks_exclude_the_real_sanitizers(self):
        self.assert_fails(run("oshcc", "-fcheck-shmem", "-fsanitize=thread", "-c", "x.c"),
                          "cannot be combined with -fsanitize=thread")


if __name__ == "__main__":
    unittest.main()
