"""What the long tests share. They are short unless WEFT_TEST_SOAK is set, as `make soak` does."""

import os

from job_support import FABRIC, MEMORY, MIXED
from support import program, run

IS_FULL = bool(os.environ.get("WEFT_TEST_SOAK"))
TIME_LIMIT = 600 if IS_FULL else 60
PATHS = {"memory": MEMORY, "fabric": FABRIC, "mixed": MIXED}


def scaled(quick, full):
    return full if IS_FULL else quick


def command(pes, scenario, number, wrapper=()):
    """Runs a scenario of soak.c."""
    return [str(word) for word in ("oshrun", "--timeout", TIME_LIMIT, "-np", pes, *wrapper,
                                   program("soak.c", "-O2"), scenario, number)]


def finish(*job, env=None):
    """The limit here is the longer, so that oshrun can say where a job hung."""
    return run(*command(*job), env=env, timeout=TIME_LIMIT + 10)
