"""Jobs between two test hosts whose UDP is lost, repeated, reordered or blocked."""

import os
import shutil
import sys
import unittest

from fault_support import HERE, program, run
from support import BUILD

FETCH_ADDS = int(os.environ.get("WEFT_TEST_FETCH_ADDS", 20_000))
SEEDS = os.environ.get("WEFT_TEST_SEEDS", "1-3")
LIMIT = 100 + FETCH_ADDS // 2000
WEATHERS = "lose", "repeat", "reorder", "block-from-a", "block-from-b", "block-from-a,block-from-b"


def on_hosts(faults, *command):
    """The output's last line is the link's report."""
    return run(HERE / "on-hosts", "--udp", faults, "2", "sh", "-c",
               '"$@" && sleep 0.1 && cat /run/lock/udp.json', "sh", *command, timeout=LIMIT)


def oshrun(*arguments):
    return BUILD / "bin/oshrun", "--launcher", "mpirun", "-H", "hosta:2,hostb:2", *arguments


class Datagrams(unittest.TestCase):
    def assert_passes_through(self, faults, result):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        for fault in faults.split(","):
            self.assertIn(f'"{fault}"', result.stdout.splitlines()[-1])

    def test_fetch_adds_give_an_exact_total(self):
        for faults in WEATHERS:
            with self.subTest(faults):
                result = on_hosts(faults, *oshrun("-np", "4", program("fetch_adds.c"), FETCH_ADDS))
                self.assert_passes_through(faults, result)
                self.assertEqual(result.stdout.splitlines()[0], str(FETCH_ADDS))

    def test_random_programs_match_the_model(self):
        for faults in "lose,repeat,reorder", "block-from-a", "block-from-a,block-from-b":
            with self.subTest(faults):
                self.assert_passes_through(faults, on_hosts(faults, *oshrun(
                    "-np", "4", "-x", "WEFT_TEST_PES=4", "-x", "WEFT_TEST_HOSTS=2",
                    "-x", f"WEFT_TEST_SEEDS={SEEDS}",
                    BUILD / "test/job/suite", "--gtest_filter=RandomProgram.*")))

    def test_the_setting_turns_them_off(self):
        result = on_hosts("block-from-a,block-from-b", *oshrun(
            "-np", "4", "-x", "SHMEM_DATAGRAMS=off", program("fetch_adds.c"), 400))
        self.assertEqual(result.stdout.splitlines(), ["400", "{}"], result.stderr)


if __name__ == "__main__":
    if not shutil.which("mpirun") or run(HERE / "on-hosts", "1", "true").returncode == 77:
        print("skipped, because this needs root and mpirun (openmpi-bin)")
        sys.exit(77)
    unittest.main()
