"""Files never lose or invent data, whatever the file system does and however the job ends."""

import errno
import fcntl
import os
import pathlib
import platform
import re
import signal
import stat
import struct
import subprocess
import tempfile
import unittest

from job_support import MEMORY, MIXED, TIME_LIMIT, TestCase, await_names, launch
from support import environment, program, run

LETTERS = b"aaaaabbbbbccccc"
NOBODY = 65534
ACL = "system.posix_acl_access"
EACH_ON_A_HOST = {"SHMEM_VIRTUAL_HOSTS": "3"}

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


def acl_for_one_more_user():
    """The owner and one user may read and write, and the group may not. See acl(5)."""
    no_id = 0xffffffff
    entries = (1, 6, no_id), (2, 6, os.geteuid()), (4, 0, no_id), (16, 6, no_id), (32, 0, no_id)
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


class FileCase(TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="weft-files-")
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.file = self.folder / "state"
        self.file.write_bytes(b"old")

    def job(self, scenario, *arguments, path="state", pes=3, env=MEMORY, before=(), **settings):
        return launch(program("files.c"), scenario, path, *arguments, pes=pes, before=before,
                      env={**env, **settings}, cwd=self.folder)

    def assert_returns(self, result, error, message, pes=3):
        self.assert_fails(result, message, status=0)
        self.assertEqual(result.stdout.splitlines(), [os.strerror(error)] * pes)

    def assert_holds_only(self, contents):
        await_names(self.folder, ["state"])
        self.assertEqual(self.file.read_bytes(), contents)


class Reads(FileCase):
    def test_what_was_not_stored_reads_as_an_error(self):
        for env, mode, size, io_pes in ((MEMORY, "update", 1_500_000, "0"),
                                        (MEMORY, "replace", 5000, "1"),
                                        (MIXED, "replace", 1_500_000, "20"),
                                        (MIXED, "update", 5000, "2")):
            with self.subTest(env=env, mode=mode, size=size):
                self.file.write_bytes(b"old")
                self.assert_succeeds(self.job("read_back", mode, size, env=env, IO_PES=io_pes),
                                     [os.strerror(errno.EFBIG)] * 3)

    def test_a_file_that_was_cut_short_does_not_read_as_zeros(self):
        self.assert_succeeds(self.job("read_truncated", "update", env=MIXED),
                             [os.strerror(errno.EIO)] * 3)


class Opening(FileCase):
    def test_arguments_that_differ_are_an_error_on_every_pe(self):
        for what, env, side in (("path", MEMORY, '"other"'), ("path", MIXED, '"other"'),
                                ("mode", MEMORY, "SHMEMX_FILE_REPLACE"),
                                ("io_pes", MIXED, "I/O PEs 1")):
            with self.subTest(what, env=env):
                self.assert_returns(self.job("disagree", what, env=env), errno.EINVAL,
                                    f'PEs 0.*: "state" with SHMEMX_FILE_UPDATE.*\n.*PE 2: .*{side}')
                self.assert_holds_only(b"old")

    def test_io_pes_must_find_the_same_file(self):
        (self.folder / "elsewhere").mkdir()
        (self.folder / "elsewhere/state").write_bytes(b"old")
        self.assert_returns(self.job("disagree", "folder", IO_PES="02"), errno.EINVAL,
                            r"PE 2\] cannot open state: this PE finds another file")

    def test_a_name_that_nfs_remembers_as_absent_is_found(self):
        self.assert_succeeds(self.job("save", "replace", IO_PES="12", FAULT="nfs"), ["Success"] * 3)
        self.assert_holds_only(LETTERS)

    def test_it_waits_for_a_lease_to_be_given_up(self):
        program("files.c")
        with open(self.file, "rb") as holder:
            before = signal.signal(
                signal.SIGIO, lambda *_: fcntl.fcntl(holder, fcntl.F_SETLEASE, fcntl.F_UNLCK))
            self.addCleanup(signal.signal, signal.SIGIO, before)
            try:
                fcntl.fcntl(holder, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except OSError:
                self.skipTest("the file system has no leases")
            self.assert_succeeds(self.job("save", "update"), ["Success"] * 3)
        self.assert_holds_only(LETTERS)

    @unittest.skipIf([int(part) for part in platform.libc_ver()[1].split(".")[:2]] < [2, 33],
                     "fstat cannot be interposed")
    def test_each_block_of_the_file_system_has_one_io_pe(self):
        self.file.unlink()
        self.assert_succeeds(self.job("save_much", "update", IO_PES="12", FAULT="large_blocks"),
                             [f"PE {1 + part // 4} writes MiB {part}" for part in range(8)])


class Replacing(FileCase):
    def set_attribute(self, path, name, value):
        try:
            os.setxattr(path, name, value)
        except OSError:
            self.skipTest(f"the file system does not take {name}")

    def access(self):
        status = self.file.stat()
        return (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode),
                {name: os.getxattr(self.file, name) for name in os.listxattr(self.file)})

    def assert_keeps_access(self):
        before = self.access()
        for io_pes in "0", "21":
            self.assert_succeeds(self.job("save", "replace", IO_PES=io_pes), ["Success"] * 3)
            self.assertEqual(self.access(), before)
            self.assert_holds_only(LETTERS)

    def test_it_keeps_the_acl_and_the_extended_attributes(self):
        self.set_attribute(self.file, ACL, acl_for_one_more_user())
        self.set_attribute(self.file, "user.origin", b"run\0 7")
        self.assert_keeps_access()

    def test_it_takes_no_acl_from_the_folder_that_the_old_file_lacked(self):
        self.file.chmod(0o640)
        self.set_attribute(self.folder, "system.posix_acl_default", acl_for_one_more_user())
        self.assert_keeps_access()

    @needs_root
    def test_it_keeps_the_owner_and_the_group(self):
        os.chown(self.file, NOBODY, NOBODY)
        self.file.chmod(0o2750)
        self.assert_keeps_access()

    def test_it_keeps_a_mode_that_was_set_meanwhile(self):
        self.assert_succeeds(self.job("save", "replace", "chmod 600 state"))
        self.assertEqual(stat.S_IMODE(self.file.stat().st_mode), 0o600)

    def test_it_creates_the_target_of_a_dangling_link(self):
        (self.folder / "links").mkdir()
        (self.folder / "links/second").symlink_to("../target")
        (self.folder / "first").symlink_to("links/second")
        for io_pes in "0", "21":
            self.assert_succeeds(self.job("save", "replace", path="first", IO_PES=io_pes))
            self.assertEqual((self.folder / "target").read_bytes(), LETTERS)
            (self.folder / "target").unlink()

    def test_the_open_refuses_a_file_with_hard_links(self):
        os.link(self.file, self.folder / "twin")
        self.assert_returns(self.job("save", "replace", "false"), errno.EMLINK, "other hard links")
        self.assertEqual(self.file.read_bytes(), b"old")

    def test_the_open_refuses_a_mount_point(self):
        bound = "unshare", "-m", "sh", "-c", 'mount --bind state state && exec "$@"', "sh"
        if run(*bound, "true", cwd=self.folder).returncode != 0:
            self.skipTest("cannot mount")
        self.assert_returns(self.job("save", "replace", "false", before=bound), errno.EBUSY,
                            "it is a mount point")
        self.assert_holds_only(b"old")

    @needs_root
    def test_the_open_refuses_what_the_user_could_not_keep_or_replace(self):
        self.file.chmod(0o666)
        for folder_mode, owner, group, cause in ((0o1777, 0, NOBODY, "in a sticky folder"),
                                                 (0o777, NOBODY, 0, "cannot be given its group")):
            self.folder.chmod(folder_mode)
            os.chown(self.file, owner, group)
            self.assert_returns(self.job("save_as_nobody", "replace", "false", pes=1),
                                errno.EPERM, cause, pes=1)
            self.assert_holds_only(b"old")

    def assert_keeps_new_data(self, result, error):
        self.assert_returns(result, error, "cannot replace .*; the new data is in ")
        kept = pathlib.Path(re.search("the new data is in (.*)", result.stderr)[1])
        self.assertEqual(kept.read_bytes(), LETTERS)
        kept.unlink()
        self.assert_holds_only(b"old")

    def test_a_close_that_fails_keeps_the_new_data_and_names_it(self):
        for io_pes in "0", "21":
            self.assert_keeps_new_data(self.job("save", "replace", IO_PES=io_pes, FAULT="rename"),
                                       errno.EIO)
            (self.folder / "gone").mkdir()
            self.assert_keeps_new_data(
                self.job("save", "replace", "rm -r gone", path="gone/state", IO_PES=io_pes),
                errno.ENOENT)

    def test_a_failed_sync_of_the_folder_is_an_error(self):
        self.assert_returns(self.job("save", "replace", FAULT="folder_sync"), errno.EIO,
                            "the new file is in place, but")
        self.assert_holds_only(LETTERS)

    def test_a_kill_during_the_commit_leaves_only_the_old_file(self):
        self.assertEqual(self.job("save", "replace", FAULT="killed_in_rename").returncode, 128 + 9)
        self.assert_holds_only(b"old")

    def test_a_job_that_the_launcher_ends_leaves_only_the_old_file(self):
        for ending, settings in ((signal.SIGTERM, {"IO_PES": "21", **MIXED}),
                                 (signal.SIGKILL, {"FAULT": "nfs"})):
            command = ["oshrun", "--timeout", str(TIME_LIMIT), "-np", "3", program("files.c"),
                       "end", "state", "replace", "wait", "0"]
            # A launcher that is killed cannot remove its own temporary files.
            with tempfile.TemporaryDirectory() as temporary, subprocess.Popen(
                    command, cwd=self.folder, env=environment(TMPDIR=temporary, **settings),
                    text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL) as job:
                self.assertEqual(job.stdout.readline(), "ready\n")
                self.assertEqual(len(list(self.folder.glob(".weft-*"))), 1)
                job.send_signal(ending)
            self.assert_holds_only(b"old")


class Endings(FileCase):
    def end(self, mode, how, pe=2, **options):
        self.file.write_bytes(b"old")
        return self.job("end", mode, how, pe, **options)

    def test_completed_writes_are_stored(self):
        for env in MEMORY, EACH_ON_A_HOST:
            for how, pe in (("global_exit", 0), ("global_exit", 2), ("all_exit_globally", 0),
                            ("global_exit_in_close", 1), ("all_exit", 0), ("signal", 1)):
                with self.subTest(how, pe=pe, env=env):
                    self.assert_succeeds(self.end("update", how, pe, env=env))
                    self.assert_holds_only(LETTERS)

    def test_they_are_stored_when_a_pe_exits_with_a_failure(self):
        for env in MEMORY, MIXED:
            self.assertEqual(self.end("update", "failure", env=env).returncode, 3)
            self.assert_holds_only(LETTERS)

    def test_they_are_stored_when_the_pe_that_ends_the_job_is_not_in_the_team(self):
        for env in MEMORY, EACH_ON_A_HOST:
            self.file.write_bytes(b"old")
            self.assert_succeeds(self.job("end_from_outside", "update", env=env, IO_PES="1"))
            self.assert_holds_only(LETTERS[:10])

    def test_they_are_stored_on_a_slow_disk(self):
        self.assert_succeeds(self.job("end", "update", "global_exit", 1, pes=2, env=MIXED,
                                      FAULT="slow"))
        self.assert_holds_only(LETTERS[:10])

    def test_no_write_returns_that_is_not_stored(self):
        for env in MEMORY, MIXED:
            self.file.write_bytes(b"")
            result = self.job("end_while_writing", "update", pes=2, env=env)
            self.assert_succeeds(result)
            self.assertGreaterEqual(self.file.read_bytes().count(b"b"), result.stdout.count("\n"))

    def test_an_exit_handler_can_write_and_close(self):
        for env in MEMORY, MIXED:
            self.assert_succeeds(self.end("update", "close_at_exit", env=env), ["Success"])
            self.assert_holds_only(LETTERS)
            self.assert_succeeds(self.end("update", "write_at_exit", env=env), ["Success"])
            self.assert_holds_only(b"<" + LETTERS[1:] + b">")

    def test_an_exit_handler_that_cannot_reach_the_file_fails_the_job(self):
        result = self.end("update", "lose_file_at_exit")
        self.assert_fails(result, "must reach .*state by itself, and cannot")
        self.assertEqual(result.stdout.splitlines(), [os.strerror(errno.ENOENT)])

    def test_writes_that_cannot_be_stored_fail_the_job(self):
        for how in "finalize", "global_exit":
            with self.subTest(how):
                self.assert_fails(self.end("update", how, env=MIXED, FAULT="full"),
                                  "state lacks some of what was written to it: No space left")

    def test_a_replacement_that_is_not_closed_keeps_the_old_file_and_fails_the_job(self):
        for env, io_pes in (MEMORY, "0"), (MIXED, "10"):
            for how in "finalize", "all_exit", "early_exit", "global_exit", "close_at_exit":
                with self.subTest(how, env=env):
                    result = self.end("replace", how, env=env, IO_PES=io_pes)
                    self.assertEqual(result.returncode, 1, result.stderr)
                    self.assertEqual(result.stderr.count("state is left as it was"), 1)
                    self.assertNotIn("Success", result.stdout)
                    self.assert_holds_only(b"old")


if __name__ == "__main__":
    unittest.main()
