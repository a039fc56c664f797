"""How jobs start and end, with the real library."""

import os
import platform
import re
import signal
import sys
import time
import unittest

import oshrun_support
from job_support import FABRIC, MEMORY, MIXED, TIME_LIMIT, TestCase, each_pe, launch
from support import BUILD, SCRATCH, environment, program, run, source_of


def starting(scenario, **options):
    return launch(program("starting.c"), scenario, **options)


def alone(**settings):
    return run(program("starting.c"), "plain", env=settings, timeout=TIME_LIMIT)


def ending(*arguments, env=MEMORY):
    return launch(program("ending.c"), *arguments, pes=3, env=env)


class Starting(TestCase):
    def runs(self, scenario, *paths):
        for env in paths:
            with self.subTest(env):
                self.assert_succeeds(starting(scenario, pes=3, env=env), each_pe("is done", 3))

    def test_a_program_alone_is_a_job_of_one(self):
        self.assert_succeeds(alone(), ["PE 0 is done"])
        self.assert_succeeds(alone(**FABRIC), ["PE 0 is done"])

    def test_many_more_pes_than_cores(self):
        self.assert_succeeds(starting("plain", pes=96), each_pe("is done", 96))

    def test_init_and_finalize_nest(self):
        self.runs("nest", MEMORY)

    def test_init_after_finalize_has_an_empty_heap(self):
        small = {"SHMEM_SYMMETRIC_SIZE": "1M"}
        self.runs("restart", small, {**small, **MIXED})

    def test_children_leave_their_parent_alone(self):
        self.runs("children", MEMORY, MIXED)

    def test_a_child_forked_before_init_may_be_the_pe(self):
        self.runs("child_becomes_the_pe", MEMORY)

    def test_a_child_forked_after_init_is_not_a_pe(self):
        result = starting("child_calls_the_library")
        self.assert_fails(result, "shmem_long_p: .*forked child", status=0)
        self.assertCountEqual(result.stdout.splitlines(), each_pe("is done"))

    def test_a_job_of_several_programs(self):
        first, second = (program("several.c", f'-DNAME="{name}"') for name in ("a", "bb"))
        for env in MEMORY, MIXED:
            result = launch(first, "x", ":", "y", ":", "-n", 1, "-x", "OWN=!", second, ":", "z",
                            ":", "-np", 1, first, env=env)
            self.assert_succeeds(result, [
                "PE 0 of 4 is a, sum 6, constant shared: x : y",
                "PE 1 of 4 is a, sum 6, constant shared: x : y",
                "PE 2 of 4 is bb, sum 6, constant apart: : z!",
                "PE 3 of 4 is a, sum 6, constant shared:"])

    def test_mistakes_in_a_job_of_several_programs(self):
        for rest, complaint, status in ((["-np", 1], "no program was named", 1),
                                        (["-np", 0, "true"], "-np takes a whole number", 1),
                                        (["-np", 1, "--check", "true"], "for the whole job", 1),
                                        (["-np", 1, "./absent"], "cannot run ./absent", 127)):
            self.assert_fails(launch("true", ":", *rest), complaint, status)
        self.assert_fails(run("oshrun", "true", ":", "-np", 1, "true"), "each needs its own -np")

    def test_a_foreign_launcher_is_an_error(self):
        for variable in "SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE":
            with self.subTest(variable):
                self.assert_fails(alone(**{variable: "4"}), f"{variable}=4.*cannot join.*oshrun")
                self.assert_succeeds(alone(**{variable: "1"}), ["PE 0 is done"])
                self.assert_succeeds(starting("plain", env={variable: "4"}), each_pe("is done"))

    def test_a_launcher_that_cannot_be_reached_is_an_error(self):
        self.assert_fails(alone(PMIX_NAMESPACE="gone", PMIX_RANK="0", TMPDIR=str(SCRATCH)),
                          "cannot reach the launcher")

    def test_a_libfabric_that_a_launcher_puts_on_the_library_path_is_not_used(self):
        (SCRATCH / "libfabric.so.1").write_text("not the one that Weft was built with")
        path = f"{SCRATCH}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        self.runs("plain", {**FABRIC, "LD_LIBRARY_PATH": path})

    def test_an_interpreter_loads_the_library(self):
        library = BUILD / ".libs" / "libweft.so"
        # An older glibc cannot be given room for jemalloc's thread-local storage.
        glibc = tuple(int(number) for number in platform.libc_ver()[1].split(".")[:2])
        preload = ["env", f"LD_PRELOAD={library}"] if glibc < (2, 32) else []
        for env in MEMORY, FABRIC:
            with self.subTest(env):
                result = launch(*preload, sys.executable, source_of("interpreter.py"), library,
                                env=env)
                self.assert_succeeds(result, ["PE 0 got 11", "PE 1 got 10"])


class Announcements(TestCase):
    def test_version_is_printed_once(self):
        for name in "SHMEM_VERSION", "SMA_VERSION":
            with self.subTest(name):
                result = starting("restart", env={name: ""})
                self.assert_succeeds(result)
                self.assertEqual(len(re.findall(r"Weft .*OpenSHMEM 1\.6", result.stdout)), 1)

    def test_info_lists_the_settings_once(self):
        for name in "SHMEM_INFO", "SMA_INFO":
            with self.subTest(name):
                result = starting("plain", env={name: "1", "SMA_SYMMETRIC_SIZE": "3M"})
                self.assert_succeeds(result)
                self.assertEqual(result.stdout.count("SMA_SYMMETRIC_SIZE=3M"), 1)
                self.assertEqual(result.stdout.count("SHMEM_TRANSPORT (unset"), 1)

    def test_debug_has_every_pe_say_what_it_chose(self):
        for name in "SHMEM_DEBUG", "SMA_DEBUG":
            result = starting("plain", env={name: "1", "SMA_SYMMETRIC_SIZE": "3M"})
            for pe in range(2):
                self.assert_fails(result, rf"\[PE {pe}\] .*heap of 3 MiB; 2 of 2 PEs", status=0)

    def test_oshinfo(self):
        result = run("oshinfo", env={"SHMEM_SYMMETRIC_SIZE": "3M"})
        self.assert_succeeds(result)
        self.assertRegex(result.stdout, r"(?s)\AWeft .*Topology:.*core.*Providers.*tcp.*inject.*"
                                        r"a rendezvous adds 3, so pays above \d+ KiB.*"
                                        r"Settings:.*SHMEM_SYMMETRIC_SIZE=3M.*SHMEM_DEBUG")
        self.assert_succeeds(run("oshinfo", "--version"), result.stdout.splitlines()[:1])
        self.assertIn("Usage: oshinfo", run("oshinfo", "--help").stdout)

    def test_oshinfo_refuses_bad_input(self):
        self.assert_fails(run("oshinfo", "--frob"), "--frob", status=2)
        self.assert_fails(run("oshinfo", "frob"), 'unexpected argument "frob"')
        self.assert_fails(run("oshinfo", env={"SHMEM_TRANSPORT": "x"}), 'SHMEM_TRANSPORT is "x"')


class Ending(TestCase):
    def end(self, *arguments, env=MEMORY):
        """Runs a scenario, and checks that the job is over within 2 s of the last PE's act."""
        result = ending(*arguments, env=env)
        acted = re.search(r"acting at ([\d.]+)\n", result.stderr)
        self.assertTrue(acted, result.stderr)
        self.assertLess(time.monotonic() - float(acted[1]), 2, result.stderr)
        self.assertNotIn("went on", result.stdout)
        result.stderr = re.sub("acting at .*\n", "", result.stderr)
        return result

    def test_returning_completes_puts(self):
        for env in MEMORY, FABRIC:
            with self.subTest(env):
                self.assert_succeeds(ending("return_with_puts_outstanding", env=env),
                                     ["PE 0 has the data"])

    def test_a_pe_that_returned_still_serves_the_others(self):
        self.assert_succeeds(ending("read_from_a_pe_that_returned", env=MIXED), ["42"])

    def test_a_failure_ends_the_job(self):
        for others, env in ("barrier", MEMORY), ("finalize", MEMORY), ("barrier", MIXED):
            with self.subTest(others=others, env=env):
                result = self.end("end", "exit", 7, others, env=env)
                self.assert_fails(result, "PE 2 exited with status 7", status=7)
                self.assertIn("PE 2 was here", result.stdout)

    def test_a_death_ends_the_job(self):
        for death, others, env in [(signal.SIGKILL, "barrier", MEMORY),
                                   (signal.SIGTERM, "compute", MEMORY),
                                   (signal.SIGTERM, "barrier", MIXED),
                                   (signal.SIGKILL, "get", FABRIC)]:
            with self.subTest(death=death, others=others, env=env):
                self.assert_fails(self.end("end", "raise", death.value, others, env=env),
                                  f"PE 2 was killed by .*{death.name}", status=128 + death)

    def test_an_exit_that_skips_the_handlers_ends_the_job(self):
        self.assert_fails(self.end("end", "_exit", 0, "barrier"), "PE 2 exited without finalizing")

    def test_a_collective_names_the_pe_that_left(self):
        for others, env in ("barrier", MEMORY), ("malloc", MEMORY), ("barrier", FABRIC):
            with self.subTest(others=others, env=env):
                self.assert_fails(self.end("end", "exit", 0, others, env=env),
                                  f"shmem_{others}.*: PE 2 will never join")

    def test_an_exit_handler_may_finalize(self):
        result = self.end("end_with_handler", "finalize", "exit", 0, "same")
        self.assert_succeeds(result, each_pe("was here", 3) + ["PE 2 ran its handler"])

    def test_a_handler_that_finalizes_after_a_failure_does_not_pass_for_a_barrier(self):
        result = self.end("end_with_handler", "finalize", "exit", 7, "barrier")
        self.assert_fails(result, "shmem_barrier_all: PE 2 will never join")

    def test_a_failure_after_finalize_lets_the_others_finish(self):
        result = ending("fail_after_finalize")
        self.assert_fails(result, "PE 2 .*status 5 after shmem_finalize", status=5)
        self.assertCountEqual(result.stdout.splitlines(), each_pe("finished"))

    def assert_global_exit(self, result, status, *more_lines):
        announced = rf"\A.*PE \d called shmem_global_exit\({status}\).*\n\Z" if status else r"\A\Z"
        self.assert_fails(result, announced, status)
        self.assertCountEqual(result.stdout.splitlines(), [*each_pe("was here", 3), *more_lines])

    def test_global_exit_flushes_and_ends_every_pe(self):
        cases = [(status, others, MEMORY) for status in (0, 9)
                 for others in ("barrier", "finalize", "wait", "sleep", "compute", "same")]
        cases += [(0, "sleep", MIXED), (9, "compute", FABRIC), (0, "get", FABRIC),
                  (9, "same", MIXED), (0, "finalize", MIXED)]
        for status, others, env in cases:
            with self.subTest(status=status, others=others, env=env):
                result = self.end("end", "global_exit", status, others, env=env)
                self.assert_global_exit(result, status)

    def test_global_exit_with_handlers_that_call_the_library(self):
        for handler, env in (("finalize", MEMORY), ("barrier", MEMORY), ("barrier", MIXED),
                             ("global_exit", MEMORY), ("global_exit", MIXED)):
            with self.subTest(handler=handler, env=env):
                result = self.end("end_with_handler", handler, "global_exit", 9, "wait", env=env)
                self.assert_global_exit(result, 9, "PE 2 ran its handler")

    def test_global_exit_without_a_launcher(self):
        result = run(program("ending.c"), "end", "global_exit", 9, "same", timeout=TIME_LIMIT)
        self.assertEqual((result.returncode, result.stdout), (9, "PE 0 was here\n"))


class Remains(oshrun_support.TestCase):
    def test_no_pe_and_no_file_outlives_a_killed_launcher(self):
        temporary = SCRATCH / "temporary"
        temporary.mkdir()
        job = self.start("-np", "3", program("ending.c"), "wait_to_be_killed",
                         env=environment(TMPDIR=str(temporary), **MIXED))
        pids = self.read_numbers(job, 3)
        shared_files = set()
        for pid in pids:
            with open(f"/proc/{pid}/maps") as maps:
                shared_files.update(re.findall(r" rw-s .* (/.*)", maps.read()))
        self.assertTrue(shared_files)
        job.kill()
        self.await_state(pids, "gone")
        self.assertEqual([*filter(os.path.exists, shared_files), *temporary.iterdir()], [])


if __name__ == "__main__":
    unittest.main()
