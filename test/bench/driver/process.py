"""Runs a launcher under a time limit."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import tempfile
import threading
import time
from typing import Iterator, Mapping, Sequence

GRACE_SECONDS = 3


@dataclasses.dataclass(frozen=True)
class Ended:
    status: int
    timed_out: bool
    seconds: float
    output: str
    errors: str


def run(command: Sequence[str], settings: Mapping[str, str], limit: float) -> Ended:
    # Files rather than pipes, which a PE that outlives its launcher would hold open.
    with tempfile.TemporaryFile("w+", errors="replace") as output, \
            tempfile.TemporaryFile("w+", errors="replace") as errors:
        started = time.perf_counter()
        # Not a session of its own: Linux would schedule that apart from any busy loops.
        process = subprocess.Popen(command, env={**os.environ, **settings}, preexec_fn=os.setpgrp,
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        # Popen.wait with a timeout polls, which would round up the time of a short job.
        watchdog = threading.Timer(limit, _stop, [process])
        watchdog.start()
        try:
            process.wait()
            seconds = time.perf_counter() - started
        finally:
            watchdog.cancel()
            _stop(process)
        output.seek(0)
        errors.seek(0)
        return Ended(process.returncode, seconds >= limit, seconds, output.read(), errors.read())


@contextlib.contextmanager
def busy_loops() -> Iterator[None]:
    """An unrelated process on each of the machine's processors, for as long as this lasts."""
    with contextlib.ExitStack() as stack:
        for cpu in range(os.cpu_count() or 1):
            loop = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(loop.kill)
            with contextlib.suppress(OSError):  # A control group may withhold the processor.
                os.sched_setaffinity(loop.pid, {cpu})
        yield


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Asks first, since only the launcher knows where its PEs are."""
    for signal_number in signal.SIGTERM, signal.SIGKILL:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal_number)
                process.wait(GRACE_SECONDS)
