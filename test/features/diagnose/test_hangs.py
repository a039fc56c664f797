"""Without --check: a job that hangs says where each PE is, and a PE that has gone is noticed."""

import os
import pathlib
import re
import signal
import time
import unittest

import oshrun_support
from job_support import FABRIC, MEMORY, MIXED, TIME_LIMIT, TestCase, each_pe, launch
from oshrun_support import oshrun
from support import SCRATCH, marked, program

SCATTERED = marked("hanging.c", (
    "oshrun: PE 0: shmem_long_wait_until at @wait waits until flag > 41; its value is 0\n"
    "oshrun: PE 1: outside the library at @spin\n"
    "oshrun: PE 2: outside the library at @sleep\n"
    "oshrun: PEs 3-4: shmem_barrier_all at @barrier waits for the rest of SHMEM_TEAM_WORLD\n"))


def hanging():
    return program("hanging.c", "-g")


def await_long_wait(pid):
    """A PE says what it waits for after 10 ms. Its sleeps grow, so that 200 of them take longer."""
    def sleeps():
        status = pathlib.Path(f"/proc/{pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[1])

    enough, deadline = sleeps() + 200, time.monotonic() + TIME_LIMIT
    while sleeps() < enough:
        assert time.monotonic() < deadline, f"process {pid} does not sleep"
        time.sleep(0.01)


class Whereabouts(TestCase, oshrun_support.TestCase):
    def test_timeout(self):
        for env in MEMORY, MIXED:
            result = oshrun("--timeout", 2, "-np", 5, hanging(), "scattered", env=env)
            self.assert_fails(result, rf"\A.*its --timeout\n{SCATTERED}\Z", status=124)

    def test_pes_that_poll(self):
        for env in MEMORY, MIXED:
            result = oshrun("--timeout", 2, "-np", 4, hanging(), "pollers", env=env)
            self.assert_fails(result, marked("hanging.c", (
                "PE 0: shmem_long_test at @test polls flag\n"
                "oshrun: PEs 1-2: shmem_long_atomic_compare_swap at @swap polls lock on PE 0\n"
                r"oshrun: PE 3: shmem_long_test_any at @any polls flags\[1\]")),
                status=124)

    def test_sigquit(self):
        script = 'ulimit -c 0; echo $$ >"$1/pid$PMIX_RANK"; exec "$0" scattered'
        job = self.start("-np", "5", "sh", "-c", script, hanging(), SCRATCH,
                         preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_DFL))
        self.read_until(job.stdout, b"ready\n" * 5)
        for pe in 0, 3, 4:
            await_long_wait(int((SCRATCH / f"pid{pe}").read_text()))
        job.send_signal(signal.SIGQUIT)
        _, errors = job.communicate(timeout=TIME_LIMIT)
        self.assertRegex(errors.decode(), rf"\A.*SIGQUIT.*\n{SCATTERED}\Z")
        self.assertEqual(job.returncode, 128 + signal.SIGQUIT)

    def test_a_deadlock_is_left_to_the_timeout(self):
        self.assert_fails(oshrun("--timeout", 1, "-np", 2, hanging(), "all_wait"),
                          "PEs 0-1: shmem_long_wait_until at", status=124)

    def test_pes_in_init_and_before_it(self):
        result = oshrun("--timeout", 1, "-np", 2, "sh", "-c",
                        '[ $PMIX_RANK = 0 ] || exec sleep 60; exec "$0" all_wait', hanging())
        self.assert_fails(result, marked("hanging.c", "PE 0: in .* at @init\n"
                                         "oshrun: PE 1: did not call shmem_init\n"), status=124)

    def test_one_pe_asked_by_hand_and_then_stopped(self):
        job = self.start("--timeout", "2", "sh", "-c", 'echo $$; exec "$0" scattered', hanging())
        [pid] = self.read_numbers(job, 1)
        self.read_until(job.stdout, b"ready\n")
        await_long_wait(pid)
        os.kill(pid, signal.SIGURG)
        self.read_until(job.stderr, b"its value is 0\n")
        os.kill(pid, signal.SIGSTOP)
        self.assertIn(b"PE 0: no answer", job.communicate(timeout=TIME_LIMIT)[1])


class Departures(TestCase):
    def test_waiting_for_a_variable(self):
        for env in MEMORY, MIXED, FABRIC, {**MIXED, "SHMEM_DIRECT_CONNECTIONS": "0"}:
            result = launch(hanging(), "exit_early", pes=4, env=env)
            self.assert_fails(result, marked("hanging.c", (
                "  PEs 0, 2-3: shmem_long_wait_until at @abandoned waits until flag == 1; .*\n"
                "  PE 1: exited at @exit\n")))
            self.assertCountEqual(result.stdout.splitlines(),
                                  set(each_pe("waits", 4)) - {"PE 1 waits"})

    def test_waiting_for_a_lock(self):
        for env in MEMORY, MIXED:
            self.assert_fails(launch(hanging(), "keep_lock", env=env), marked("hanging.c", (
                "  PE 0: shmem_set_lock at @lock waits for the lock lock\n"
                "  PE 1: called shmem_finalize at @finalize\n")))

    def test_waiting_for_a_pe_that_is_still_there(self):
        for env in MEMORY, MIXED:
            self.assert_succeeds(launch(hanging(), "slow_sender", pes=3, env=env))


if __name__ == "__main__":
    unittest.main()
