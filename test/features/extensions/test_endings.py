"""What becomes of calls, messages and triggered operations that are left when a PE ends."""

import itertools
import unittest

from job_support import MEMORY, MIXED, TestCase, launch
from support import program

ENDINGS = {"finalize": "shmem_finalize", "return": "exit"}
EVERY_WAY = list(itertools.product(ENDINGS, (MEMORY, MIXED)))


def leave(name, ending, env=None, options=()):
    return launch(*options, program("left_undone.cpp"), name, ending, pes=3, env=env)


def ran(*counts):
    return [f"PE {pe} ran {count}" for pe, count in enumerate(counts)]


class Calls(TestCase):
    def test_they_run_with_those_that_they_make_before_static_objects_end(self):
        for ending, env in EVERY_WAY:
            with self.subTest(ending, env=env):
                self.assert_succeeds(leave("calls", ending, env), ran(10, 10, 10))
                self.assert_succeeds(leave("flood", ending, env), ran(0, 200, 0))

    def test_pes_may_end_in_different_ways(self):
        self.assert_succeeds(leave("only_one_finalizes", "return", MIXED), ran(10, 10, 10))

    def test_each_last_finalize_runs_them(self):
        for ending in ENDINGS:
            self.assert_succeeds(leave("init_again", ending), ran(20, 20, 20))

    def test_they_run_in_a_checked_job(self):
        result = leave("calls", "finalize", options=["--check"])
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertCountEqual(result.stdout.splitlines(), ran(10, 10, 10))

    def test_a_call_whose_handler_is_gone_fails_the_job(self):
        for ending, routine in ENDINGS.items():
            self.assert_fails(leave("destroyed_remote", ending),
                              rf"\[PE 1\] {routine}: PE 0 has called .* destroy its shmem::remote")

    def test_no_handler_is_given_a_variable_of_main_after_its_return(self):
        self.assert_succeeds(leave("state_on_stack", "finalize"), ran(0, 1, 0))
        self.assert_fails(leave("state_on_stack", "return"), "handler 0 is on the stack")

    def test_an_exit_handler_must_see_to_its_own(self):
        self.assert_succeeds(leave("barrier_in_exit_handler", "return"), ran(11, 11, 11))
        self.assert_fails(leave("call_in_exit_handler", "return"),
                          "must end with shmemx_call_barrier")

    def test_a_pe_that_waits_for_an_ending_one_is_reported(self):
        for ending in ENDINGS:
            self.assert_fails(leave("skipped_barrier", ending), "will never join this collective")
        self.assert_fails(leave("endless_wait", "return"), "(?s)deadlock.*PEs 1-2: exited")

    def test_a_failing_pe_waits_for_nobody(self):
        self.assert_fails(leave("failure", "return"), "PE 0", status=3)


class Leftovers(TestCase):
    def test_messages_and_notices_that_nobody_received(self):
        for ending, env in EVERY_WAY:
            with self.subTest(ending, env=env):
                result = leave("mail", ending, env)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertCountEqual(
                    [line.split(";")[0] for line in result.stderr.splitlines()],
                    [f"[PE {pe}] {ENDINGS[ending]}: warning: {count} never received, such as one "
                     f"{size}from PE 0"
                     for pe, count, size in ((0, "1 message was", "of 8 bytes "),
                                             (1, "2 messages were", "of 16 bytes "),
                                             (2, "1 message was", "of 5000 bytes "),
                                             (2, "3 notices were", ""))])

    def test_a_triggered_operation_that_never_fired(self):
        for ending, routine in ENDINGS.items():
            self.assert_fails(leave("unfired", ending),
                              rf"^\[PE 1\] {routine}: warning: 1 triggered operation was withdrawn"
                              ".*put_when to PE 2, whose trigger is 2 and had to reach 5", status=0)

    def test_a_triggered_operation_that_is_due_fires(self):
        for env in MEMORY, MIXED:
            self.assert_succeeds(leave("due", "return", env), ran(1, 1, 1))


if __name__ == "__main__":
    unittest.main()
