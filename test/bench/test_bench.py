"""The benchmark runs, and tells a failure from a time. How long anything takes is not tested."""

import os
import pathlib
import subprocess
import sys
import tempfile
import unittest
from xml.etree import ElementTree

from driver import plot
from driver.rows import ROWS

BUILD = pathlib.Path(os.environ["WEFT_BUILD"])
TIME = r"^[\d,.]+( ms)?$"

# Spoils three kernels, each in its own way, through the profiling interface.
FAULTS = """
#include <signal.h>
#include <unistd.h>
long shmem_long_g(const long *source, int pe) { return -1; }
long shmem_long_atomic_fetch_add(long *dest, long value, int pe) { return raise(SIGKILL); }
void shmem_set_lock(long *lock) { for (;;) pause(); }
"""


def bench(prefix, *flags):
    """Returns the driver's result, and Weft's cell in each row by title."""
    result = subprocess.run(
        [sys.executable, "-m", "driver", "--weft", prefix, "--rounds=1", "--budget=0.001", *flags],
        cwd=pathlib.Path(__file__).parent, capture_output=True, text=True, timeout=240)
    lines = [line.split("|") for line in result.stdout.splitlines() if line.startswith("|")]
    return result, {cells[1].strip(): cells[2].strip() for cells in lines[2:]}


class Bench(unittest.TestCase):
    def test_every_row_gets_a_time(self):
        result, cells = bench(BUILD)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(list(cells), [row.title for row in ROWS])
        for title, cell in cells.items():
            self.assertRegex(cell, TIME, title)

    def test_a_peer_that_only_waits_gives_no_speed_up(self):
        result, _ = bench(BUILD, "--rows=get,get-computing,barrier-busy", f"peer={BUILD}")
        if "network namespace" in result.stderr:
            self.skipTest("peers need a network namespace")
        cells = [line.split("|")[4].strip() for line in result.stdout.splitlines()[2:5]]
        self.assertRegex(" ".join(cells), r"^[\d.]+x - -$")

    def test_failures_are_named_and_later_rows_still_run(self):
        with tempfile.TemporaryDirectory() as directory:
            tools = pathlib.Path(directory, "bin")
            tools.mkdir()
            (tools / "faults.c").write_text(FAULTS)
            (tools / "oshrun").symlink_to(BUILD / "bin" / "oshrun")
            (tools / "oshcc").write_text(
                f"#!/bin/sh\nexec '{BUILD}/bin/oshcc' '{tools}/faults.c' \"$@\"\n")
            (tools / "oshcc").chmod(0o755)
            result, cells = bench(directory, "--rows=get,fetch-add,lock,malloc", "--limit=5")
        self.assertEqual(result.returncode, 1, result.stderr)
        *failed, last = cells.values()
        self.assertEqual(failed, ["wrong", "crash", "hang"])
        self.assertRegex(last, TIME)


class Plot(unittest.TestCase):
    def test_bars_leave_the_1x_line_by_the_logarithm_of_the_speed_up(self):
        chart = ElementTree.fromstring(plot.render("<A> & B", {"a<b": 100, "c&d": 10, "e": 0.1}))
        # Backwards, so that the scale's "100x" replaces the bar's.
        texts = {text.text: float(text.get("x")) for text in chart.findall("{*}text")[::-1]}
        self.assertLessEqual({"<A> & B", "a<b", "c&d", "0.10x"}, set(texts))
        bars = [box for box in chart.findall("{*}rect")
                if box.get("fill") in (plot.AHEAD, plot.BEHIND)]
        self.assertEqual([bar.get("fill") for bar in bars], [plot.AHEAD, plot.AHEAD, plot.BEHIND])
        for bar, (start, end) in zip(bars, [("1x", "100x"), ("1x", "10x"), ("0.1x", "1x")]):
            self.assertAlmostEqual(float(bar.get("x")), texts[start], delta=0.2)
            self.assertAlmostEqual(float(bar.get("width")), texts[end] - texts[start], delta=0.2)


if __name__ == "__main__":
    unittest.main()
