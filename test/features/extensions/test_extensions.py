"""The extensions as a user meets them: misuse, checking, the profile and back-pressure."""

import json
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import SCRATCH, marked, program
from diagnose.test_check import CheckedTestCase, checked

BUGS = "extension_bugs.c"


class Misuse(TestCase):
    def refuses(self, scenario, pattern):
        for env in MEMORY, MIXED:
            with self.subTest(scenario, env=env):
                command = program(BUGS, "-g"), scenario
                self.assert_fails(launch(*command, "wrong", pes=3, env=env), marked(BUGS, pattern))
                self.assert_succeeds(launch(*command, "right", pes=3, env=env))

    def test_requests(self):
        self.refuses("stale_request", "shmemx_request_wait: the request is stale")
        self.refuses("unset_request", "shmemx_request_test: 0x[0-9a-f]+ is not a request")

    def test_messages(self):
        self.refuses("small_receive", "shmemx_recv: the message from PE 0 has 8 bytes, .* only 7")
        self.refuses("large_receive", "shmemx_request_recv: .* has 100000 bytes, .* only 99999")
        self.refuses("bad_receiver", "shmemx_send: pe is -1, but")
        self.refuses("bad_sender", "shmemx_probe: pe is 3, but")
        self.refuses("null_message", "shmemx_send: source is a null pointer")
        self.refuses("sender_gone", "PE 0: shmemx_recv at @sender_gone waits for a message from "
                     "PE 2\n  PEs 1-2: called shmem_finalize")

    def test_atomics(self):
        self.refuses("bad_comparison", "swap_if: cmp is 77, which is not")
        self.refuses("bitwise_float", "accumulate: op is bitwise or logical")
        self.refuses("private_minimum", "shmemx_long_atomic_min: dest .* is on the stack")

    def test_team_memory(self):
        self.refuses("outside_team", r"shmem_long_p: dest is memory of team \w+, and PE 2 is not")
        self.refuses("past_team_block", "72 bytes at dest run past the end of its team's block")
        self.refuses("freed_team_block", "shmem_long_g: source .* is not a symmetric address")
        self.refuses("other_team_size", "shmemx_team_malloc: the size must be .* from 64 to 66")
        self.refuses("freed_on_other_team", "belongs to team .*, not to SHMEM_TEAM_WORLD")
        self.refuses("freed_as_heap", "shmem_free: .* only shmemx_team_free can free")
        self.refuses("team_with_memory", "shmem_team_destroy: the team still has memory")

    def test_regions(self):
        self.refuses("stale_region", "region_put: the descriptor is stale: PE 2 has deregistered")
        self.refuses("past_region", "5 bytes at offset 60 run past the end of the region, .* 64")
        self.refuses("damaged_region", "region is not a descriptor")
        self.refuses("others_region", "shmemx_deregister: the region is PE 2's")
        self.refuses("many_regions", "shmemx_register: a PE can have only 16384 regions")


class Checking(CheckedTestCase):
    def test_overruns(self):
        for name in "accumulate", "notify", "message":
            self.finds(f"{name}_overrun", f"at @{name}: .* past the end of the global table",
                       source=BUGS)

    def test_buffers_used_before_their_request_is_complete(self):
        self.finds("source_changed", "shmemx_request_wait at .* the source of "
                   "shmemx_long_request_put at @request_put has changed", source=BUGS)
        self.finds("read_too_soon", "the data has not come", source=BUGS)

    def test_collectives_that_differ(self):
        self.finds("other_root", "PEs 0-1: .*request_broadcast at @root .* PE_root 0\n"
                   "  PE 2: .* PE_root 1", source=BUGS)

    def test_deadlocks(self):
        self.finds("both_send", "deadlock", "PE 2: shmemx_send at @both_send waits for PE 0 to rec",
                   source=BUGS)
        self.finds("no_notice", "PE 0: shmemx_notify_wait at @no_notice waits for a notice",
                   source=BUGS)
        self.finds("skipped_barrier", "PEs 0-1: shmemx_request_wait at @skipped waits for "
                   "shmemx_request_barrier", source=BUGS)

    def test_a_forgotten_request_draws_a_warning(self):
        self.assert_fails(checked(BUGS, "forgotten", "wrong"), "never completed", status=0)
        self.assert_clean(checked(BUGS, "forgotten", "right"))


class Traffic(TestCase):
    def test_the_profile_counts_each_kind(self):
        expected = {"long_atomic_max": (1, 8), "long_atomic_accumulate": (1, 24), "send": (1, 5),
                    "long_request_put": (1, 16), "long_get_notify": (1, 32), "recv": (1, 0),
                    "region_put": (1, 7), "notify_wait": (1, 0), "register": (1, 0),
                    "long_request_sum_reduce": (2, 16), "request_wait": (3, 0)}
        for env in MEMORY, FABRIC:
            result = launch("--profile", SCRATCH / "run.html", program("extension_traffic.c"),
                            "known", env=env)
            self.assertEqual(result.returncode, 0, result.stderr)
            data = json.loads((SCRATCH / "run.json").read_text())
            self.assertEqual({row["routine"][7:]: (row["calls"], row["bytes"])
                              for row in data["routines"] if "shmemx" in row["routine"]}, expected)
            # The descriptor's 96 bytes come by a plain get.
            self.assertEqual(data["traffic"]["bytes"], [[0, 96 + 92], [0, 0]])
            self.assertEqual(data["traffic"]["operations"], [[0, 9], [0, 0]])

    def test_a_full_queue_slows_the_sender_and_loses_nothing(self):
        for scenario in "messages", "notices":
            for env in MEMORY, FABRIC:
                with self.subTest(scenario, env=env):
                    self.assert_succeeds(launch(program("extension_traffic.c"), scenario, env=env))


if __name__ == "__main__":
    unittest.main()
