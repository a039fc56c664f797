"""The end of a job keeps its output, though a process that should pass something on is stopped."""

import os
import signal
import unittest

import oshrun_support
from job_support import MEMORY, MIXED, TIME_LIMIT, TestCase, each_pe, launch
from support import SCRATCH, program


class StoppedPe(TestCase):
    def test_oshrun_resumes_it_for_a_global_exit(self):
        for env in MEMORY, MIXED:
            with self.subTest(env=env):
                result = launch(program("last_output.c"), "stop_a_pe", 0, pes=4, env=env)
                self.assert_succeeds(result, each_pe("was here", 4))

    def test_a_global_exit_goes_round_one_that_stays_stopped(self):
        """Without its socket oshrun is like any launcher. PEs 0, 2 and 4 are the relays."""
        for stopped in 0, 2, 4:
            with self.subTest(stopped=stopped):
                result = launch("env", "-u", "WEFT_OSHRUN_SOCKET", program("last_output.c"),
                                "stop_a_pe", stopped, pes=6, env={"SHMEM_VIRTUAL_HOSTS": "3"})
                expected = each_pe("was here", 6)
                del expected[stopped]
                self.assertCountEqual(result.stdout.splitlines(), expected)
                self.assertEqual(result.returncode, 0, result.stderr)


class StoppedReader(TestCase):
    def output_after(self, ending, pes, status):
        """Nothing reads the PEs' pipe until the job is over."""
        path = SCRATCH / ending
        os.mkfifo(path)
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            result = launch("sh", "-c", 'exec "$@" >"$0"', path, program("last_output.c"),
                            "print_much", ending, pes=pes)
            self.assertEqual(result.returncode, status, result.stderr)
            return reader.read()

    def test_at_a_global_exit(self):
        self.assertEqual(len(self.output_after("global_exit", pes=2, status=0)), 200000)

    def test_at_an_error(self):
        self.assertEqual(len(self.output_after("bad_pe", pes=1, status=1)), 100000)


class Interruption(oshrun_support.TestCase):
    def test_a_stopped_pe_acts_on_sigterm(self):
        job = self.start("--grace", "10", *oshrun_support.script(
            "trap 'echo saved; exit' TERM; echo $$; kill -STOP $$"))
        self.await_state(self.read_numbers(job, 1), "T")
        job.send_signal(signal.SIGTERM)
        self.assertEqual(job.communicate(timeout=TIME_LIMIT)[0], b"saved\n")


if __name__ == "__main__":
    unittest.main()
