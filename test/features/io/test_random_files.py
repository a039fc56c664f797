"""Random jobs write, read and replace a file on a failing file system, and a model judges them.

No read returns bytes that were not written. No call reports success for data that is not stored. A
replaced file is always whole, old or new. WEFT_TEST_FILE_SEEDS="7 12" repeats those seeds alone.
"""

import collections
import itertools
import os
import pathlib
import random
import tempfile
import time
import unittest
import zlib

from file_script import ALL, NOISE_SIZE, random_script
from soak_support import TIME_LIMIT, scaled
from support import SCRATCH, program, run, source_of

# A call, what befalls it, and the latest of a PE's such calls at which that may happen.
FAULTS = [("write", "ENOSPC", 25), ("write", "EIO", 25), ("read", "EIO", 15), ("sync", "EIO", 2),
          ("sync-folder", "EIO", 1), ("rename", "EIO", 1), ("write", "kill-after", 25),
          ("sync", "kill-before", 2), ("rename", "kill-before", 1), ("rename", "kill-after", 1),
          ("write", "none", 1)]
SEEDS = ([int(word) for word in os.environ.get("WEFT_TEST_FILE_SEEDS", "").split()]
         or range(scaled(len(FAULTS), 200)))

# It has no zeros, so a byte that was lost never passes for one that was written.
NOISE = random.Random(0).getrandbits(8 * NOISE_SIZE).to_bytes(NOISE_SIZE, "little").replace(
    b"\0", b"\1")

Outcome = collections.namedtuple("Outcome", "error size checksum")


class Job:
    """Runs one seed, and keeps what the PEs have noted."""

    def __init__(self, seed, folder, tools):
        dice = random.Random(seed)
        self.pes = dice.randint(2, 4)
        hosts = 1 + seed % 2
        io_pes = dice.sample(range(self.pes), 1 if seed % 4 < 2 else dice.randint(2, self.pes))
        call, effect, latest = FAULTS[seed % len(FAULTS)]
        victim = io_pes[0] if call in ("rename", "sync-folder") else dice.choice(io_pes)
        fault = f"{victim} {call} {dice.randint(1, latest)} {effect}"
        self.faulty_call = call
        self.kills = effect.startswith("kill")
        self.steps = random_script(dice, self.pes)
        self.first_content = NOISE[:dice.choice([1, 70_000, 2_500_000])]

        self.file = folder / "files" / "state"
        self.file.parent.mkdir()
        self.file.write_bytes(self.first_content)
        (folder / "log").touch()
        (folder / "script").write_text("".join(
            " ".join(map(str, (number, *step))) + "\n" for number, step in enumerate(self.steps)))
        self.result = run(
            "oshrun", "--timeout", TIME_LIMIT, "-np", self.pes, "--virtual-hosts", hosts, "env",
            f"LD_PRELOAD={tools.faults}", f"FAULT={fault}", f"FAULT_FOLDER={self.file.parent}",
            tools.program, "script", tools.noise, self.file, *io_pes, cwd=folder,
            timeout=TIME_LIMIT + 10)
        self.description = (f"{self.pes} PEs on {hosts} hosts, I/O PEs {io_pes}, fault '{fault}', "
                            f"status {self.result.returncode}\n{self.result.stderr}")
        self.read_log(folder / "log")

    def read_log(self, log):
        self.outcomes = collections.defaultdict(dict)  # By step, and then by PE.
        self.faulty_sessions = set()  # Each goes by the step that opened it.
        opened = None
        for line in log.read_text().splitlines():
            if line == "fault":
                self.faulty_sessions.add(opened)
                continue
            number, pe, *outcome = map(int, line.split())
            self.outcomes[number][pe] = Outcome(*outcome)
            if self.steps[number].action.startswith("open"):
                opened = number
        self.was_killed = self.kills and bool(self.faulty_sessions)


class Session:
    """The model of a file from its open on, as it is if nothing fails."""

    def __init__(self, mode, old, is_faulty):
        self.mode, self.old, self.is_faulty = mode, old, is_faulty
        self.content = bytearray(b"" if mode == "replace" else old)
        self.is_closing = False
        self.confirm()
        self.begin_round()

    def confirm(self):
        """A collective call has said that all so far is stored."""
        self.confirmed, self.unconfirmed = bytes(self.content), []

    def begin_round(self):
        self.known_ends = collections.defaultdict(lambda size=len(self.content): size)
        self.reads = []

    def store(self, start, data):
        self.content.extend(bytes(max(0, start - len(self.content))))
        self.content[start:start + len(data)] = data
        self.unconfirmed.append((start, len(data)))

    def write(self, step):
        for start, at in zip(step.starts(), itertools.count(step.noise_at, step.block)):
            self.store(start, NOISE[at:at + step.block])
            self.known_ends[step.pe] = max(self.known_ends[step.pe], start + step.block)

    def append(self, step, pes):
        for pe in range(pes):
            self.store(len(self.content), NOISE[step.noise_at + pe:][:step.block * pe])

    def read(self, step):
        return b"".join(self.content[start:start + step.block].ljust(step.block, b"\0")
                        for start in step.starts())

    def may_leave(self, found):
        """Whether the file may hold this, after a failure or a kill."""
        if self.mode != "update":
            return found == self.old or (self.is_closing and found == self.content)
        if not len(self.confirmed) <= len(found) <= len(self.content):
            return False
        expected = bytearray(self.confirmed.ljust(len(found), b"\0"))
        for start, size in self.unconfirmed:
            expected[start:start + size] = found[start:start + size]
        return found == expected


class RandomFiles(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.program = program("random_files.c", "-O2")
        cls.faults, cls.noise = SCRATCH / "file_faults.so", SCRATCH / "noise"
        run("gcc", "-shared", "-fPIC", source_of("file_faults.c"), "-o", cls.faults, check=True)
        cls.noise.write_bytes(NOISE)

    def check_read(self, session, step, outcome):
        self.assertEqual(outcome.checksum, zlib.crc32(session.read(step)[:outcome.size]),
                         "it returned bytes that were not written")
        if outcome.error:
            self.assertTrue(session.is_faulty, "it failed for no reason")
        else:
            self.assertGreaterEqual(outcome.size, step.bytes_before(session.known_ends[step.pe]),
                                    "it was short, with no error")
        session.reads.append((step, outcome.size))

    def check_collective(self, job, session, step, outcomes):
        for read, size in session.reads:
            self.assertLessEqual(size, read.bytes_before(len(session.content)),
                                 f"{read} went past the end")
        if step.action == "append":
            session.append(step, job.pes)
        session.is_closing = step.action == "close"
        session.begin_round()

        errors = {outcome.error for outcome in outcomes.values()}
        self.assertLessEqual(len(errors), 1, "the PEs disagree")
        if errors != {0}:
            self.assertTrue(session.is_faulty or not errors, "it failed for no reason")
            return
        if step.action == "close":
            self.assertFalse(session.is_faulty, "it kept quiet about a fault")
        elif step.action != "discard":
            self.assertEqual({each.size for each in outcomes.values()}, {len(session.content)})
        session.confirm()

    def check_step(self, job, session, step, outcomes):
        if step.action.endswith("write"):
            session.write(step)
        elif step.pe != ALL and outcomes:
            self.check_read(session, step, outcomes[step.pe])
        elif step.pe == ALL:
            self.check_collective(job, session, step, outcomes)

    def check_job(self, job):
        content, session = job.first_content, None
        for number, step in enumerate(job.steps):
            self.place = f"step {number}, {step}"
            outcomes = job.outcomes[number]
            if step.action.startswith("open"):
                mode = step.action[len("open-"):]
                session = Session(mode, content, is_faulty=number in job.faulty_sessions)
            if step.action != "inspect":
                self.check_step(job, session, step, outcomes)
            elif not outcomes:
                break
            else:
                content = self.check_file(job, session, number)
        self.place = "the end"
        self.check_end(job, session, is_left_open=step.action != "inspect")

    def check_file(self, job, session, number):
        """Returns what the next session begins with."""
        found = job.file.parent.with_name(f"copy-{number}").read_bytes()
        closed = job.outcomes[number - 1][0].error == 0 and session.is_closing
        self.assertTrue(found == session.content if closed else session.may_leave(found),
                        "the file has the wrong contents")
        if session.is_faulty and job.faulty_call == "rename":
            named = [path for path in job.file.parent.iterdir() if path.name in job.result.stderr]
            self.assertTrue(any(path.read_bytes() == session.content for path in named),
                            "the new data is gone")
        return found

    def check_end(self, job, session, is_left_open):
        found, status = job.file.read_bytes(), job.result.returncode
        self.assertTrue(session.may_leave(found), "the file has the wrong contents")
        if job.was_killed and not is_left_open:
            self.assertIn(status, (1, 137))
        elif is_left_open and (session.mode == "replace" or found != session.content):
            self.assertIn(status, (1, 137), "data was lost")
            self.assertTrue(session.mode == "replace" or session.is_faulty, "for no reason")
        else:
            self.assertIn(status, (0, 1, 137) if is_left_open and session.is_faulty else (0,))

        # New data that a close could not put in place is kept, and the message says where. What a
        # killed PE leaves is removed by another process, which may outlast the job.
        def litter():
            return [name for name in os.listdir(job.file.parent)
                    if name != job.file.name and name not in job.result.stderr]

        deadline = time.monotonic() + TIME_LIMIT
        while job.was_killed and litter() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(litter(), [])

    def test_each_seed_agrees_with_the_model(self):
        struck = 0
        for seed in SEEDS:
            with self.subTest(seed=seed), tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
                job = Job(seed, pathlib.Path(folder).resolve(), self)
                struck += bool(job.faulty_sessions)
                try:
                    self.check_job(job)
                except AssertionError as failure:
                    failure.args = (f"{failure}\nat {self.place}\n{job.description}",)
                    raise
        self.assertGreaterEqual(struck, len(SEEDS) // 2, "the faults no longer reach Weft's calls")


if __name__ == "__main__":
    unittest.main()
