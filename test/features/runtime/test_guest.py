"""The library is a guest in the program's process, and leaves that program's things alone."""

import pathlib
import shlex
import tempfile
import unittest

from job_support import FABRIC, MEMORY, MIXED, TIME_LIMIT, TestCase, each_pe, launch
from support import SCRATCH, program, run

BOTH = MEMORY, MIXED
DONE = each_pe("is done")


def guest(*arguments, env):
    return launch(program("guest.c", "-pthread", "-lrt"), *arguments, env=env)


class Descriptors(TestCase):
    def close(self, when, env):
        """Checks that the files which took the library's numbers hold just what was written."""
        folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
        result = guest("close_descriptors", when, folder, env=env)
        for file in folder.iterdir():
            size, most = file.stat().st_size, 8 << 20 if file.name.endswith("-0") else 0
            if when == "during":  # The job may have ended while it wrote.
                self.assertLessEqual(size, most)
            else:
                self.assertEqual(size, most)
            self.assertEqual(file.read_bytes().count(b"u"), size)
        return result

    def test_closing_them_before_init_or_after_finalize_works(self):
        for when in "before", "among_threads", "after":
            for env in BOTH:
                with self.subTest(when, **env):
                    self.assert_succeeds(self.close(when, env), DONE)

    def test_closing_them_while_they_are_needed_ends_the_job(self):
        for when in "during", "between":
            for env in BOTH:
                with self.subTest(when, **env):
                    self.assert_fails(self.close(when, env),
                                      "has closed file descriptors .* before shmem_init")

    def test_on_one_host_the_low_numbers_are_the_programs(self):
        self.assert_succeeds(guest("replace_descriptor_3", env=MEMORY), DONE)


class ThreadsAndSignals(TestCase):
    def test_the_process_ends_with_the_programs_last_thread(self):
        for state in "finalized", "running":
            for env in BOTH:
                with self.subTest(state, **env):
                    self.assert_succeeds(guest("leave_by_pthread_exit", state, env=env),
                                         each_pe("has a last thread"))

    def test_a_fast_timer_does_not_prolong_a_wait(self):
        for env in BOTH:
            self.assert_succeeds(guest("ticking", env=env), DONE)

    def test_a_fast_timer_does_not_cut_off_a_message(self):
        self.assert_fails(guest("ticking", "and_fail", env={"SHMEM_CHECK": "1"}), "pe is 99")


class Children(TestCase):
    def test_a_program_that_a_pe_runs_is_a_job_of_one(self):
        for env in BOTH:
            self.assert_succeeds(guest("run_another_program", env=env),
                                 ["a child is PE 0 of 1", *DONE])

    def test_fork_and_exec_copies_nothing(self):
        for env in BOTH:
            self.assert_succeeds(guest("fork_with_much_memory", "exec", env=env), DONE)

    def test_a_child_that_stays_sees_memory_as_it_was(self):
        for how, env in ("stay", MEMORY), ("stay", MIXED), ("stop", MEMORY), ("daemon", MEMORY):
            with self.subTest(how, **env):
                self.assert_succeeds(guest("fork_with_much_memory", how, env=env),
                                     each_pe("has a child that sees the past") + DONE)


class Environment(TestCase):
    def test_a_job_that_clears_it_is_still_the_job_that_was_launched(self):
        for arguments in [], ["and_set_path"]:
            for env, sharing in (MEMORY, 2), (MIXED, 1):
                self.assert_succeeds(guest("clear_environment", *arguments, env=env),
                                     [f"{sharing} of 2 PEs share memory"] * 2)
        self.assert_succeeds(run(program("guest.c", "-pthread", "-lrt"), "clear_environment",
                                 timeout=TIME_LIMIT), ["1 of 1 PEs share memory"])

    def test_the_providers_settings_do_not_stay_in_it(self):
        self.assert_succeeds(guest("keep_environment", env=MIXED), DONE)

    def test_another_user_of_libfabric_finds_it_untuned(self):
        flags = run("pkg-config", "--cflags", "--libs", "libfabric").stdout
        user = program("libfabric_user.c", *shlex.split(flags))
        alone = run(user, timeout=TIME_LIMIT)
        self.assertRegex(alone.stdout, r"\A\d+ unset\n")
        self.assert_succeeds(launch(user, "after_weft", env=FABRIC), alone.stdout.splitlines() * 2)


class Endings(TestCase):
    def test_unread_mail_does_not_outlive_finalize(self):
        for env in BOTH:
            result = guest("leave_mail_unread", env=env)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertCountEqual(result.stdout.splitlines(), DONE)
            for unread in "599 messages", "299 notices":  # On two PEs, in each of three rounds.
                self.assertEqual(result.stderr.count(f"{unread} were never received"), 6)

    def unwinding(self, scenario, env):
        return launch(program("unwinding.cpp"), scenario,
                      env={**env, "SHMEM_SYMMETRIC_SIZE": "1M"})

    def test_an_exception_reaches_its_handler_and_gives_the_status(self):
        for env in BOTH:
            result = self.unwinding("fail", env)
            self.assert_fails(result, r"\Aoshrun: PE 1 exited with status 7\n", status=7)
            self.assertEqual(result.stdout, "caught bad input\n")

    def test_a_pe_that_recovers_from_an_exception_stays_in_step(self):
        for env in BOTH:
            self.assert_succeeds(self.unwinding("recover", env), ["recovered"] * 4)

    def test_no_collective_pairs_with_one_after_a_global_exit(self):
        for env in BOTH * 3:
            result = self.unwinding("global_exit", env)
            self.assert_fails(result, r"\Aoshrun: PE 1 called shmem_global_exit\(5\)\n\Z", status=5)
            self.assertEqual(result.stdout, "a destructor ran to its end\nthe first handler ran\n")


if __name__ == "__main__":
    unittest.main()
