"""Remote calls, indexed transfers, uneven exchanges, triggers and files, as a user meets them."""

import json
import os
import pathlib
import stat
import tempfile
import unittest

from job_support import MEMORY, MIXED, TestCase, await_names, launch, on_pe
from support import SCRATCH, marked, program
from diagnose.test_check import CheckedTestCase

SOURCE = "irregular.c"


def scenario(*arguments, options=(), **settings):
    return launch(*options, program(SOURCE, "-g"), *arguments, pes=3, env=settings)


class Misuse(TestCase):
    def refuses(self, name, pattern, status=1, paths=(MEMORY,), **settings):
        for env in paths:
            with self.subTest(name, env=env):
                self.assert_fails(scenario(name, "wrong", **env, **settings),
                                  marked(SOURCE, pattern), status)
                self.assert_succeeds(scenario(name, "right", **env, **settings))

    def test_calls(self):
        both = MEMORY, MIXED
        self.refuses("unknown_handler", "shmemx_call: handler 1 is unknown")
        self.refuses("deregistered", "PE 0 has called handler 0, which is unknown here")
        self.refuses("collective_in_handler",
                     r"\[PE 2\] shmem_barrier_all: a handler of a remote call cannot take part")
        self.refuses("skipped_call_barrier", "PEs 0-1: shmemx_call_barrier at @call_barrier waits")
        self.refuses("endless_growth", "handlers make more calls than they run.*BACKLOG_LIMIT",
                     paths=both, SHMEM_UNEXPECTED_LIMIT="4M", SHMEM_BACKLOG_LIMIT="16M")

    def test_indexed_transfers(self):
        self.refuses("negative_index", r"scatter_add: indices\[1\] is -1, which is outside dest")
        self.refuses("bad_owner", "shmemx_long_scatter: pe is 3, but")

    def test_exchanges(self):
        self.refuses("small_target", "48 bytes are sent to this PE, but target_len is only 47")

    def test_tags_teams_and_triggers(self):
        self.refuses("negative_tag", "shmemx_team_probe: tag is -1, but")
        self.refuses("repeated_pe", "shmemx_team_create: pes has PE 2 twice")
        self.refuses("private_trigger", "shmemx_long_put_when: .* is on the stack")

    def test_files(self):
        self.refuses("read_only", "shmemx_file_write: /dev/null was opened with SHMEMX_FILE_READ")
        self.refuses("closed_file", "shmemx_file_read: the file has been closed")
        self.refuses("negative_offset", "past the end of any file; was it .* negative")
        self.refuses("overlapping_blocks", "strides are 3 in the file .* would overlap")


class Limits(TestCase):
    def test_a_flood_through_handlers_takes_little_memory(self):
        for env in MEMORY, MIXED:
            self.assert_succeeds(scenario("flood", "right", **env))
            self.assert_succeeds(scenario("flood_in_threads", "right", **env,
                                          SHMEM_UNEXPECTED_LIMIT="16M"))

    def test_a_search_outgrows_the_limit_on_unexpected_calls(self):
        for env in MEMORY, MIXED:
            self.assert_succeeds(scenario("search", "right", **env, SHMEM_UNEXPECTED_LIMIT="1M"))

    def test_calls_leave_once_credit_has_come(self):
        self.assert_succeeds(scenario("held_without_credit", "right"))

    def test_finalize_drops_what_is_left_over(self):
        for env in MEMORY, MIXED:
            self.assert_fails(scenario("left_over", "right", **env),
                              "2 messages were never received", status=0)

    def test_crays_size_check(self):
        whole = ["16 16 16: -1 -1 -1; 48: -1 -1"] * 3
        self.assert_succeeds(scenario("limited", "right", SHMEM_ALLTOALLV_TSIZE_CHK="abort"), whole)
        self.assert_fails(scenario("limited", "wrong", SHMEM_ALLTOALLV_TSIZE_CHK="abort"),
                          r"PE 1 sends 16 bytes, but t_sizes\[1\] allows only 8")
        self.assert_succeeds(scenario("limited", "wrong", SHMEM_ALLTOALLV_TSIZE_CHK=" Trunc\r"),
                             ["16 8 16: -1 0 -1; 24: -1 0"] * 3)
        self.assert_fails(scenario("limited", "right",
                                   options=on_pe(1, SHMEM_ALLTOALLV_TSIZE_CHK="trunc")),
                          "SHMEM_ALLTOALLV_TSIZE_CHK must be the same on every PE")


class Checking(CheckedTestCase):
    def test_overruns(self):
        self.finds("bad_index", r"gather at @bad_index: indices\[1\] is 8, which is outside source,"
                   " an array of 8 elements", source=SOURCE)
        self.finds("overrun_in_handler", r"\[PE 2\] shmem_long_put at @handler_overrun: ",
                   source=SOURCE)
        self.finds("target_overrun", "alltoallv at .*: 16 bytes at target run 1 bytes past the end "
                   "of the global target", source=SOURCE)

    def test_a_trigger_that_never_fires(self):
        self.finds("never_fires", "at @never_fires waits for shmemx_long_atomic_when",
                   source=SOURCE)


class Profile(TestCase):
    def profile(self, name):
        result = scenario(name, "right", options=("--profile", SCRATCH / "run.html"))
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads((SCRATCH / "run.json").read_text())

    def test_it_counts_each_kind(self):
        rows = {row["routine"]: row for row in self.profile("known")["routines"]}
        for name, counts in (("shmemx_call", (1, 0)), ("shmem_long_p", (1, 8)),
                             ("shmemx_call_barrier", (3, 0)), ("shmemx_long_gather", (3, 48)),
                             ("shmemx_alltoallv", (3, 144)), ("shmemx_file_write", (3, 300))):
            self.assertEqual((rows[name]["calls"], rows[name]["bytes"]), counts, name)

    def test_a_handlers_time_is_not_its_pes_waiting(self):
        waits = [pe["waiting_seconds"] for pe in self.profile("known")["pes"]]
        self.assertGreater(waits[0] - waits[2], 0.5)

    def test_the_advice_names_the_cures(self):
        advice = "\n".join(self.profile("chatty")["advice"])
        for pattern in "long_g .*shmemx_gather", "compare_swap .*shmemx_call", "set_lock .*x_call":
            self.assertRegex(advice, pattern)


class Checkpoints(TestCase):
    SIZE = 700_000
    NEW = b"".join(letter * 700_000 for letter in (b"a", b"b", b"c"))

    def setUp(self):
        self.folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
        self.file = self.folder / "the $tate; \"now\""
        self.file.write_bytes(b"old")

    def write(self, ending, mode, *io_pes, path=None, size=SIZE):
        return launch(program("checkpoint.c"), ending, mode, path or self.file, size,
                      *io_pes, pes=3, env=MIXED)

    def test_a_killed_job_leaves_the_old_file_and_nothing_else(self):
        for io_pes in [1], [0], [2, 0]:
            self.assertEqual(self.write("die", "replace", *io_pes).returncode, 128 + 9)
            self.assertEqual(self.file.read_bytes(), b"old")
            await_names(self.folder, [self.file.name])

    def test_a_replacement_keeps_the_mode_and_follows_a_link(self):
        self.file.chmod(0o640)
        link = self.folder / "link"
        link.symlink_to(self.file.name)
        self.assert_succeeds(self.write("close", "replace", path=link), ["Success"] * 3)
        self.assertEqual((self.file.read_bytes(), stat.S_IMODE(self.file.stat().st_mode)),
                         (self.NEW, 0o640))
        self.assertTrue(link.is_symlink())

    def test_only_a_regular_file_is_replaced(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        result = self.write("close", "replace", path=pipe)
        self.assert_fails(result, "it is not a regular file", status=0)
        self.assertEqual(result.stdout.splitlines(), ["Invalid argument"] * 3)
        self.assertTrue(pipe.is_fifo())

    def test_finalize_keeps_an_update_and_drops_a_replacement(self):
        self.assert_fails(self.write("forget", "replace", 1, 2), "is left as it was")
        self.assertEqual([path.read_bytes() for path in self.folder.iterdir()], [b"old"])
        self.assert_succeeds(self.write("forget", "update", size=2))
        self.assertEqual(self.file.read_bytes(), b"aabbcc")


if __name__ == "__main__":
    unittest.main()
