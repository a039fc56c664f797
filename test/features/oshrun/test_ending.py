"""How a job ends: its status, its one message, its promptness, and what is left behind."""

import os
import signal
import tempfile
import time
import unittest

import support
from oshrun_support import TIME_LIMIT, TestCase, oshrun, script, scripts

WAIT = "pe joined; sleep 60"


class Rules(TestCase):
    def ends(self, arguments, status, message, within=2):
        began = time.monotonic()
        result = oshrun(*arguments)
        self.assertLess(time.monotonic() - began, within)
        self.assertEqual(result.stderr, f"oshrun: {message}\n" if message else "")
        self.assertEqual(result.returncode, status)
        return result.stdout

    def test_success(self):
        self.ends(script("pe joined left joined left", 3), 0, "")

    def test_pes_that_never_join_may_end_at_different_times(self):
        self.assertEqual(self.ends(scripts("true", "sleep 0.7; echo late"), 0, ""), "late\n")

    def test_the_grace_after_sigterm_can_be_chosen(self):
        checkpoint = script("trap 'sleep 2.5; echo saved; exit' TERM; echo up; sleep 60 & wait", 2)
        for grace, saved in ("10", 2), ("0.2", 0):
            job = self.start("--grace", grace, *checkpoint)
            self.read_until(job.stdout, b"up\nup\n")
            job.terminate()
            self.assertEqual(job.communicate(timeout=8)[0], b"saved\n" * saved)
            self.assertEqual(job.returncode, 143)
        self.assertIn("--grace takes a number of seconds", oshrun("--grace", "-1", "true").stderr)

    def test_death_by_signal(self):
        self.ends(scripts(WAIT, "pe joined; kill -KILL $$", WAIT), 137,
                  "PE 1 was killed by signal 9 (SIGKILL, Killed)")

    def test_failure_before_leaving(self):
        self.ends(scripts(WAIT, "pe joined left joined; exit 3"), 3, "PE 1 exited with status 3")

    def test_the_others_have_time_to_explain_a_failure(self):
        output = self.ends(scripts("sleep 0.15; echo usage; exit 4", "exit 3"), 3,
                           "PE 1 exited with status 3")
        self.assertEqual(output, "usage\n")

    def test_last_words_come_before_the_verdict(self):
        result = oshrun(*script("printf oops >&2; exit 3"))
        self.assertEqual(result.stderr, "oops\noshrun: PE 0 exited with status 3\n")

    def test_exit_without_leaving(self):
        self.ends(scripts(WAIT, "pe joined"), 1, "PE 1 exited without finalizing, as _exit does")

    def test_exit_without_joining(self):
        message = "PE 1 exited without calling shmem_init, where others wait for it"
        self.ends(scripts(f"sleep 0.2; {WAIT}", "true"), 1, message)
        self.ends(scripts(WAIT, "sleep 0.2"), 1, message)

    def test_exit_without_joining_again(self):
        self.ends(scripts(f"pe joined left; {WAIT}", "pe joined left; sleep 0.2"), 1,
                  "PE 1 exited without calling shmem_init again, where others wait for it")

    def test_failure_after_leaving_lets_the_others_finish(self):
        output = self.ends(scripts("pe joined left; sleep 1; echo done", "pe joined left; exit 5"),
                           5, "PE 1 exited with status 5 after shmem_finalize", within=5)
        self.assertEqual(output, "done\n")

    def test_the_first_global_exit_fixes_the_status(self):
        self.ends(scripts("pe joined global_exit=7 global_exit=8", "pe joined; sleep 0.3; exit 9"),
                  7, "PE 0 called shmem_global_exit(7)")

    def test_global_exit_gives_its_caller_longer_than_the_others(self):
        output = self.ends(scripts("pe joined global_exit=0; sleep 2.4; echo handlers",
                                   "pe joined; sleep 0.8; echo flushed; sleep 1.4; echo overdue"),
                           0, "", within=5)
        self.assertEqual(output, "flushed\nhandlers\n")

    def test_global_exit_does_not_wait_for_ever_for_its_caller(self):
        self.ends(script("pe joined global_exit=0; sleep 60"), 0,
                  "PE 0 was killed while running its exit handlers", within=12)

    def test_abort(self):
        self.ends(scripts(WAIT, "pe joined abort=6; sleep 60"), 6,
                  "PE 1 aborted the job with status 6: giving up")

    def test_death_while_the_others_are_in_a_fence(self):
        self.ends(scripts("pe exchange", "pe exchange", "sleep 0.2; exit 2"), 2,
                  "PE 2 exited with status 2")

    def test_a_fence_fails_when_two_of_its_pes_are_lost(self):
        if support.pmix_version() < (4, 1):
            self.skipTest("this PMIx does not notice the loss of a PE that is not yet in the fence")
        waiter = "sleep 0.3; pe exchange 2>&1 | grep -o 'PMIx says.*'"
        printed = self.ends(scripts("pe connect", waiter, "sleep 0.6; pe connect"), 0, "", within=5)
        self.assertIn(printed, ["PMIx says UNREACHABLE\n", "PMIx says PMIX_ERR_UNREACH\n"])

    def test_a_notice_from_no_pe_is_ignored(self):
        self.ends(script("PMIX_RANK=1 pe global_exit=3; PMIX_RANK=-1 pe global_exit=3"), 0, "")

    def test_timeout(self):
        self.ends(["--timeout", "0.2", "-np", "2", "sleep", "60"], 124,
                  "the job reached its --timeout\noshrun: PEs 0-1: did not call shmem_init")
        self.ends(["--timeout", "60", "true"], 0, "")


def default_signals():
    """Undoes what a shell does to a job in the background."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


class Signals(TestCase):
    def start_trapping(self, name):
        job = self.start(*script(f"trap 'echo caught; exit' {name}; echo $$;"
                                 "while :; do sleep 0.05; done 2>/dev/null", 2),
                         preexec_fn=default_signals, cwd=support.SCRATCH)
        return job, self.read_numbers(job, 2)

    def test_signals_that_end_the_job_are_forwarded(self):
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            with self.subTest(number.name):
                job, _ = self.start_trapping(number.name[3:])
                job.send_signal(number)
                output, errors = job.communicate(timeout=TIME_LIMIT)
                self.assertEqual((job.returncode, output), (128 + number, b"caught\n" * 2))
                self.assertIn(number.name.encode(), errors)

    def test_user_signals_leave_the_job_running(self):
        job = self.start(*script("trap 'echo 1' USR1; trap 'exit 0' USR2; echo 0;"
                                 "while :; do sleep 0.05; done 2>/dev/null", 2))
        self.assertEqual(self.read_numbers(job, 2), [0, 0])
        job.send_signal(signal.SIGUSR1)
        self.assertEqual(self.read_numbers(job, 2), [1, 1])
        job.send_signal(signal.SIGUSR2)
        self.assertEqual(job.wait(TIME_LIMIT), 0)

    def test_pes_that_ignore_the_signal_are_killed(self):
        job = self.start(*script("trap '' TERM; echo $$; sleep 60", 2))
        pids = self.read_numbers(job, 2)
        job.terminate()
        self.assertEqual(job.wait(5), 143)
        self.await_state(pids, "gone")

    def test_suspend_and_resume(self):
        job = self.start(*script("echo $$; exec sleep 60", 2), preexec_fn=default_signals)
        pids = [job.pid, *self.read_numbers(job, 2)]
        job.send_signal(signal.SIGTSTP)
        self.await_state(pids, "T")
        job.send_signal(signal.SIGCONT)
        self.await_state(pids, "S")

    def test_ignored_signals_are_harmless(self):
        def ignore():
            for number in (signal.SIGHUP, signal.SIGCHLD):
                signal.signal(number, signal.SIG_IGN)

        job = self.start(*script("kill -HUP $PPID; sleep 0.1; exit 3"), preexec_fn=ignore)
        self.assertEqual(job.wait(TIME_LIMIT), 3)


class Leftovers(TestCase):
    def test_nothing_outlives_sigkill(self):
        folder = tempfile.mkdtemp(dir=support.SCRATCH)
        job = self.start(*script("pe exchange >/dev/null; sleep 60 & echo $!; echo $$; wait", 3),
                         env=support.environment(TMPDIR=folder), cwd=folder)
        pids = self.read_numbers(job, 6)
        job.kill()
        self.await_state(pids, "gone")
        self.assertEqual(os.listdir(folder), [])

    def test_a_child_of_a_pe_neither_holds_up_nor_outlives_the_job(self):
        result = oshrun(*script("sleep 60 & echo $!"), timeout=5)
        self.assertEqual(result.returncode, 0)
        self.await_state([int(result.stdout)], "gone")

    def test_a_daemon_that_keeps_writing_does_not_hold_up_the_job(self):
        result = oshrun(*script("setsid sh -c 'while echo on; do sleep 0.01; done' &"), timeout=5)
        self.assertEqual(result.returncode, 0)
        self.assertIn("on\n", result.stdout)


if __name__ == "__main__":
    unittest.main()
