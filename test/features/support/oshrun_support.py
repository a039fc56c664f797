"""What the tests of oshrun share. Their PEs are shell scripts, so they do not need the library."""

import os
import pathlib
import select
import subprocess
import time
import unittest

import support

OSHRUN = str(support.BUILD / "bin" / "oshrun")
STAND_IN = str(support.BUILD / "test/features/oshrun/stand_in_pe")
TIME_LIMIT = 20

# Words that a shell or some launcher would like to interpret.
ODD_WORDS = ["two words", "", ":", "$HOME", "`id`", "it's", '"quoted"', "a,b=c", "a;b", "*", "\\",
             "line\nbreak", "caf\xe9", "a=b=", "a=b:c,d", "--mca", "x", "y", "-np", "--help"]


def oshrun(*arguments, **options):
    return support.run(OSHRUN, *arguments, **{"timeout": TIME_LIMIT, **options})


def script(text, pes=1):
    """Arguments that run a script on each PE, in which `pe` is the stand-in program."""
    return ["-np", str(pes), "sh", "-c", f'pe() {{ "{STAND_IN}" "$@"; }}\n{text}']


def scripts(*texts):
    """Arguments that run a different script on each PE."""
    cases = "".join(f"{pe}) {text};;\n" for pe, text in enumerate(texts))
    return script(f"case $PMIX_RANK in\n{cases}esac", len(texts))


def process_state(pid):
    """The letter that ps shows, with "gone" for a zombie too."""
    try:
        state = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "gone"
    return "gone" if state in "ZX" else state


class TestCase(unittest.TestCase):
    def start(self, *arguments, **options):
        """Starts oshrun with pipes for its streams, and kills it when the test ends."""
        defaults = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                        env=support.environment(), bufsize=0)
        job = subprocess.Popen([OSHRUN, *arguments], **{**defaults, **options})
        self.addCleanup(job.__exit__, None, None, None)
        self.addCleanup(job.kill)
        return job

    def read_until(self, stream, ending):
        text = b""
        while not text.endswith(ending):
            self.assertTrue(select.select([stream], [], [], TIME_LIMIT)[0], f"stuck at {text}")
            byte = os.read(stream.fileno(), 1)
            self.assertTrue(byte, f"output ended at {text}")
            text += byte
        return text

    def read_numbers(self, job, lines):
        return [int(self.read_until(job.stdout, b"\n")) for _ in range(lines)]

    def await_state(self, pids, state):
        deadline = time.monotonic() + 5
        while (states := {process_state(pid) for pid in pids}) != {state}:
            self.assertLess(time.monotonic(), deadline, f"states are {states}, not {state}")
            time.sleep(0.01)
