"""How a coarray job ends, and what the running images see of one that has stopped."""

import time
import unittest

from coarray_support import coarray_program, gfortran_version, needs_fortran
from job_support import MEMORY, MIXED, TIME_LIMIT, TestCase, launch

IMAGES = 4


@needs_fortran
class Endings(TestCase):
    def check(self, scenario, verdict, *expected):
        program = coarray_program("coarray_endings.F90")
        for env in MEMORY, MIXED:
            with self.subTest(scenario, env=env):
                started = time.monotonic()
                result = launch(program, scenario, pes=IMAGES, env=env)
                self.assertLess(time.monotonic() - started, TIME_LIMIT, "the job hung")
                verdict(result, *expected)

    def assert_ends_in_error(self, result, pattern):
        self.assertNotEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, pattern)
        self.assertEqual(result.stdout, "")

    def check_survivors(self, *scenarios):
        for scenario in scenarios:
            self.check(scenario, self.assert_succeeds, ["ok"] * (IMAGES - 1))

    def test_stop_gives_its_code_or_its_text(self):
        self.check("stop", self.assert_succeeds, ["ok"] * IMAGES)
        self.check("stop_code", self.assert_fails, "STOP 7", 7)
        self.check("stop_text", self.assert_fails, "STOP all done", 0)

    def test_a_quiet_stop_gives_only_its_status(self):
        if gfortran_version() < 12:
            self.skipTest("quiet= needs gfortran 12")
        self.check("stop_quietly", self.assert_fails, r"(?s)\A(?!.*STOP)", 7)

    def test_stop_lets_the_other_images_finish(self):
        self.check_survivors("others_go_on")

    def test_error_stop_ends_images_that_compute_or_wait(self):
        self.check("error_stop", self.assert_fails, "ERROR STOP", 1)
        self.check("error_stop_code", self.assert_fails, "ERROR STOP 9", 9)
        self.check("error_stop_text", self.assert_fails, "ERROR STOP no convergence", 1)

    def test_fail_image_ends_the_job(self):
        self.check("fail_image", self.assert_ends_in_error, "FAIL IMAGE")

    def test_stat_reports_a_stopped_image(self):
        self.check_survivors("sync_all", "sync_images", "sync_every_image", "co_sum",
                             "co_broadcast", "late_stop")

    def test_without_stat_a_stopped_image_is_an_error(self):
        for scenario in "bare_sync_all", "bare_sync_images", "bare_co_sum":
            self.check(scenario, self.assert_ends_in_error, "(?i)stopped")

    def test_queries_name_the_stopped_image(self):
        self.check_survivors("queries")

    def test_a_stopped_images_data_stays_readable(self):
        self.check_survivors("stopped_data")

    def test_a_failed_allocate_sets_stat_or_ends_the_job(self):
        def assert_goes_on(result):
            self.assertEqual((result.returncode, result.stdout), (0, "ok\n" * IMAGES),
                             result.stderr)

        self.check("allocate", assert_goes_on)
        self.check("bare_allocate", self.assert_ends_in_error, "(?i)allocat")


if __name__ == "__main__":
    unittest.main()
