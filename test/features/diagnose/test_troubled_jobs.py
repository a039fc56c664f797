"""oshrun --check reports a race in a job that never ends, and outlasts any number of threads."""

import subprocess
import unittest

from job_support import MEMORY, MIXED, TIME_LIMIT, TestCase, launch
from support import environment, marked, program


def built():
    return program("troubled.c", "-g", "-fcheck-shmem", "-fopenmp")


class Hangs(TestCase):
    def test_a_race_is_reported_before_the_deadlock(self):
        for scenario, env in ("in_wait", MEMORY), ("in_barrier", MIXED), ("in_exit", MEMORY):
            with self.subTest(scenario):
                self.assert_fails(launch("--check", built(), scenario, env=env), marked(
                    "troubled.c", r"(?s)data race: .* at @put\n.* at @store\n.*deadlock: "))

    def test_a_race_is_reported_when_a_pe_outside_the_library_is_asked_where_it_is(self):
        for env in MEMORY, MIXED:
            command = ["oshrun", "--timeout", str(TIME_LIMIT), "-np", "2", "--check", built(),
                       "outside_library"]
            with subprocess.Popen(command, env=environment(**env), stdin=subprocess.DEVNULL,
                                  stderr=subprocess.PIPE, text=True) as job:
                said = ""
                while said.count("with a store") < 2 and (line := job.stderr.readline()):
                    said += line
                job.terminate()
                job.communicate(timeout=TIME_LIMIT)
            for pattern in r"at @put\n.* at @store\n", r"at @far_put\n.* at @scattered\n":
                self.assertRegex(said, marked("troubled.c", pattern))


class Memory(TestCase):
    def test_a_thread_that_has_ended_leaves_nothing_behind(self):
        result = launch("--check", built(), "short_threads", pes=1)
        self.assertEqual(result.returncode, 0, result.stderr)
        first, second = map(int, result.stdout.split())
        self.assertLess(second - first, 64 * 1000)


if __name__ == "__main__":
    unittest.main()
