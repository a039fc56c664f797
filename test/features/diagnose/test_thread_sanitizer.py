"""A program that is built with -fsanitize=thread hears of its own races, and of none in Weft."""

import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import SCRATCH, marked, program, run

FLAGS = "-g", "-fsanitize=thread"

# libfabric 1.11 takes two locks of its own in either order. Weft lets one thread in at a time.
SUPPRESSIONS = SCRATCH / "suppressions"


def sanitized(scenario, pes=2, env=MEMORY):
    return launch(program("sanitized_threads.c", *FLAGS), scenario, pes=pes, cwd=SCRATCH,
                  env={**env, "TSAN_OPTIONS": f"atexit_sleep_ms=0 suppressions='{SUPPRESSIONS}'"})


class ThreadSanitizer(TestCase):
    @classmethod
    def setUpClass(cls):
        SUPPRESSIONS.write_text("deadlock:libfabric.so\n")
        empty = SCRATCH / "empty"
        if (run("oshcc", *FLAGS, "-xc", "-", "-o", empty, input="int main(void) {}").returncode
                or run(empty).returncode):
            raise unittest.SkipTest("the thread sanitizer does not work here")

    def test_threads_and_extensions_draw_no_report(self):
        for pes, env in (2, MEMORY), (2, FABRIC), (3, MIXED):
            with self.subTest(env):
                self.assert_succeeds(sanitized("correct", pes, env))

    def test_the_programs_own_race_is_reported(self):
        line = marked("sanitized_threads.c", "@race").split()[0]
        self.assert_fails(sanitized("races"), f"(?s)ThreadSanitizer: data race.*{line}", status=66)

    def test_each_ending_keeps_its_status(self):
        for scenario, status in ("exits", 0), ("exits_globally", 7), ("misuses", 1):
            for env in MEMORY, FABRIC:
                with self.subTest(scenario, env=env):
                    result = sanitized(scenario, env=env)
                    self.assertNotIn("ThreadSanitizer", result.stderr)
                    self.assertEqual(result.returncode, status, result.stderr)


if __name__ == "__main__":
    unittest.main()
