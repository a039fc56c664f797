"""Many jobs, long jobs and large transfers, with processes killed and stopped at random."""

import concurrent.futures
import os
import pathlib
import random
import signal
import subprocess
import tempfile
import time
import unittest

from job_support import MIXED, TestCase
from soak_support import PATHS, TIME_LIMIT, command, finish, scaled
from support import SCRATCH, environment

SEED = os.environ.get("WEFT_TEST_SEEDS", "1")
EVERY_PATH = {**PATHS, "relayed": {**MIXED, "SHMEM_DIRECT_CONNECTIONS": "0"}}


def children(process):
    try:
        return pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    except FileNotFoundError:
        return []


class Tidy(TestCase):
    """Each test's jobs have a temporary folder to themselves, which also marks their processes."""

    def setUp(self):
        self.folder = tempfile.mkdtemp(dir=SCRATCH)
        self.shared_before = set(os.listdir("/dev/shm"))

    def on(self, path):
        return {**path, "TMPDIR": self.folder}

    def start(self, *job, path):
        process = subprocess.Popen(command(*job), env=environment(**self.on(path)), text=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE)
        self.addCleanup(process.kill)
        return process

    def survivors(self):
        def is_ours(file):
            try:
                return f"TMPDIR={self.folder}\0".encode() in file.read_bytes()
            except OSError:
                return False

        return [file.parent for file in pathlib.Path("/proc").glob("[0-9]*/environ")
                if is_ours(file)]

    def tearDown(self):
        deadline = time.monotonic() + 5
        while self.survivors() and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(self.survivors(), [])
        self.assertEqual(os.listdir(self.folder), [])
        self.assertEqual(set(os.listdir("/dev/shm")) - self.shared_before, set())


class Repetition(Tidy):
    def test_jobs_in_a_row(self):
        paths = list(EVERY_PATH.values())
        for number in range(scaled(12, 1000)):
            pes = 2 + number // 4 % 3
            self.assert_succeeds(finish(pes, "mix", 2, env=self.on(paths[number % 4])),
                                 [str(2 * pes)])

    def test_jobs_at_once(self):
        jobs = {rounds: self.start(3, "mix", rounds, path=path) for rounds, path in
                enumerate([*PATHS.values()] * scaled(2, 4), start=scaled(20, 1000))}
        for rounds, job in jobs.items():
            self.assertEqual(job.communicate(timeout=TIME_LIMIT + 10), (f"{3 * rounds}\n", ""))
            self.assertEqual(job.returncode, 0)

    def test_contended_increments_over_mixed_paths(self):
        total = scaled(10**7, 10**9)
        self.assert_succeeds(finish(4, "count", total // 4, env=self.on(MIXED)), [str(total)])

    def test_cycles_of_teams_contexts_and_blocks(self):
        for name, path in PATHS.items():
            with self.subTest(name):
                result = finish(3, "cycles", scaled(2000, 10000), env=self.on(path))
                self.assert_succeeds(result)
                growth = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
                resident, allocated, files = map(max, zip(*growth))
                print(f"{name}: a PE gained {resident} KiB resident, {allocated} KiB from malloc")
                self.assertEqual(files, 0)
                self.assertLess(allocated, 64)
                self.assertLess(resident, 2048)  # The provider's rings fill slowly.

    def test_one_large_transfer(self):
        size = scaled(2**26, 2**32) + 4104
        for name in "memory", "fabric":
            with self.subTest(name):
                path = {**PATHS[name], "SHMEM_SYMMETRIC_SIZE": "5G"}
                self.assert_succeeds(finish(2, "large", size, env=self.on(path)))


class Interference(Tidy):
    def kill_one(self, number):
        dice = random.Random(f"{SEED} {number}")
        path = dice.choice(list(EVERY_PATH))
        delay = 0.002 * (25 if path == "memory" else 400) ** dice.random()
        job = self.start(3, "mix", 10**9, path=EVERY_PATH[path])
        time.sleep(delay)

        # PEs end only when killed, and the launcher is not reaped yet, so each number is ours.
        victim = int(dice.choice([job.pid, *children(job)]))
        os.kill(victim, signal.SIGKILL)
        killed = time.monotonic()
        _, errors = job.communicate(timeout=20)
        story = f"kill {number} of seed {SEED}, after {delay:.3f} s on {path}: {errors}"
        self.assertEqual(job.returncode, -9 if victim == job.pid else 128 + 9, story)
        if victim != job.pid:
            self.assertRegex(errors, r"oshrun: PE \d was killed by signal 9", story)
        return time.monotonic() - killed

    def test_kills_at_random_moments(self):
        command(3, "mix", 0)  # Compiles it.
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            times = list(pool.map(self.kill_one, range(scaled(8, 200))))
        print(f"the slowest of {len(times)} jobs ended {max(times):.2f} s after the kill")

    def test_pes_stopped_and_resumed(self):
        dice = random.Random(SEED)
        for name, path in EVERY_PATH.items():
            with self.subTest(name):
                rounds = scaled(1000, 10000) * (10 if name == "memory" else 1)
                job = self.start(3, "mix", rounds, path=path)
                stops = 0
                while job.poll() is None and stops < scaled(4, 20):
                    time.sleep(dice.uniform(0, 0.05))
                    if pes := children(job):
                        stops += self.stop_for_a_while(job, dice.choice(pes), dice.uniform(0, 0.6))
                self.assertEqual(job.communicate(timeout=TIME_LIMIT + 10), (f"{3 * rounds}\n", ""))
                self.assertEqual(job.returncode, 0)
                self.assertGreater(stops, 0)

    @staticmethod
    def stop_for_a_while(job, pid, seconds):
        """Returns whether the PE was still there. The handle keeps its number from being reused."""
        try:
            with open(os.pidfd_open(int(pid))) as handle:
                if pid not in children(job):
                    return False
                signal.pidfd_send_signal(handle.fileno(), signal.SIGSTOP)
                time.sleep(seconds)
                signal.pidfd_send_signal(handle.fileno(), signal.SIGCONT)
                return True
        except ProcessLookupError:
            return False


if __name__ == "__main__":
    unittest.main()
