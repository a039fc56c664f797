"""Files in a folder that only the second of two test hosts can see, and that is small."""

import shlex
import shutil
import sys
import unittest

from fault_support import HERE, program, run
from support import BUILD, SCRATCH

FOLDER = SCRATCH / "local"


def checkpoint(size, *io_pes):
    """What the four PEs print, then the folder's names, and the runs of letters in the file."""
    FOLDER.mkdir(exist_ok=True)
    job = [BUILD / "bin/oshrun", "--launcher", "mpirun", "-H", "hosta:2,hostb:2", "-np", 4,
           program("checkpoint.c"), "close", "replace", FOLDER / "state", size, *io_pes]
    prepare = 'mount -t tmpfs -o size=8m local "$0" && printf old >"$0/state"'
    show = 'ls -A "$0" && wc -c <"$0/state" && tr -s a-z <"$0/state"'
    on_b = ["ssh hostb " + shlex.quote(shlex.join(["sh", "-c", script, str(FOLDER)]))
            for script in (prepare, show)]
    result = run(HERE / "on-hosts", "2", "sh", "-c", f'{on_b[0]} && "$@" && {on_b[1]}', "sh", *job)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


class Files(unittest.TestCase):
    def test_only_the_io_pes_host_need_see_the_folder(self):
        for io_pes in [3], [2, 3]:
            self.assertEqual(checkpoint(1_000_000, *io_pes),
                             ["Success"] * 4 + ["state", "4000000", "abcd"])
            self.assertEqual(list(FOLDER.iterdir()), [])

    def test_an_io_pe_that_cannot_see_it_is_an_error_on_every_pe(self):
        self.assertEqual(checkpoint(1_000_000, 3, 0),
                         ["No such file or directory"] * 4 + ["state", "3", "old"])

    def test_a_full_disk_is_an_error_on_every_pe_and_keeps_the_old_file(self):
        for io_pes in [2], [3, 2]:
            self.assertEqual(checkpoint(3_000_000, *io_pes),
                             ["No space left on device"] * 4 + ["state", "3", "old"])


if __name__ == "__main__":
    if not shutil.which("mpirun") or run(HERE / "on-hosts", "1", "true").returncode == 77:
        print("skipped, because this needs root and mpirun (openmpi-bin)")
        sys.exit(77)
    unittest.main()
