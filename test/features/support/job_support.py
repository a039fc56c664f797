"""What the tests of whole jobs share: the paths, launching under a time limit, and verdicts."""

import os
import re
import shlex
import time
import unittest

from support import run

TIME_LIMIT = 20

# Settings for each path. At three or four PEs, virtual hosts use both of the others at once.
MEMORY = {}
FABRIC = {"SHMEM_TRANSPORT": "ofi"}
MIXED = {"SHMEM_VIRTUAL_HOSTS": "2"}


def launch(*command, pes=2, env=None, before=(), time_limit=TIME_LIMIT, **options):
    limit = max(time_limit, 2 * pes)  # A crowd takes long to start on a few busy cores.
    return run(*before, "oshrun", "--timeout", limit, "-np", pes, *command, env=env,
               timeout=limit + 10, **options)


def on_pe(pe, *prefix, **settings):
    """A command's prefix that gives one PE a further prefix, or other settings."""
    words = shlex.join(map(str, ["env", *(f"{k}={v}" for k, v in settings.items()), *prefix]))
    return ["sh", "-c", f'[ "$PMIX_RANK" != {pe} ] || exec {words} "$@"; exec "$@"', "sh"]


def without_seed(result):
    """Checking mode prints its seed when a job has more than one host."""
    result.stderr = re.sub(r".* check: .*SHMEM_CHECK_SEED=\d+\n", "", result.stderr)
    return result


def each_pe(text, pes=2):
    return [f"PE {pe} {text}" for pe in range(pes)]


def await_names(folder, names):
    """A killed job's temporary file is removed by a process that outlives the job."""
    deadline = time.monotonic() + TIME_LIMIT
    while sorted(os.listdir(folder)) != sorted(names):
        assert time.monotonic() < deadline, os.listdir(folder)
        time.sleep(0.01)


class TestCase(unittest.TestCase):
    def assert_succeeds(self, result, lines=None):
        """The job is silent on standard error, and prints these lines in any order."""
        self.assertEqual((result.returncode, result.stderr), (0, ""), result.stdout + result.stderr)
        if lines is not None:
            self.assertCountEqual(result.stdout.splitlines(), lines)

    def assert_fails(self, result, pattern, status=1):
        self.assertRegex(result.stderr, pattern)
        self.assertEqual(result.returncode, status, result.stderr)
