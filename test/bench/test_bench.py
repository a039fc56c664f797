"""The benchmark runs, and tells a failure from a time. How long anything takes is not tested."""

import os
import pathlib
import re
import subprocess
import sys
import tempfile
import unittest
from xml.etree import ElementTree

from driver import coarrays, plot
from driver.rows import ROWS, SWEEP, SWEPT_SIZES, format_size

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


def bench(prefix, *flags, module="driver"):
    """Returns the driver's result, and Weft's cell in each row by title."""
    result = subprocess.run(
        [sys.executable, "-m", module, "--weft", prefix, "--rounds=1", "--budget=0.001", *flags],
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

    @unittest.skipUnless((BUILD / "bin/oshfort").exists(), "Weft was configured without Fortran")
    def test_every_coarray_row_gets_a_time(self):
        result, cells = bench(BUILD, "--alone", module="driver.coarrays")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(list(cells), [row.title for row in coarrays.ROWS])
        for title, cell in cells.items():
            self.assertRegex(cell, TIME, title)

    def test_every_cell_of_the_sweep_gets_a_median_and_a_tail_above_it(self):
        result, _ = bench(BUILD, "--sweep")
        self.assertEqual(result.returncode, 0, result.stderr)
        lines = [[cell.strip() for cell in line.split("|")[1:-1]]
                 for line in result.stdout.splitlines() if re.match(r"\| \d", line)]
        self.assertEqual([line[0] for line in lines], 2 * list(map(format_size, SWEPT_SIZES)))
        times = [float(cell.replace(",", "").replace(" ms", "e6"))
                 for line in lines for cell in line[1:]]
        self.assertEqual(len(times), 2 * len(SWEEP))
        for middle, tail in zip(times, times[len(SWEEP):]):
            self.assertTrue(0 < middle <= tail, result.stdout)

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

    def test_curves_pass_through_the_lines_of_their_speed_ups(self):
        chart = ElementTree.fromstring(
            plot.render_curves("", {"a<b": {8: (4, 0.5), 1024: (1, 1000)}}))
        texts = {text.text: text for text in chart.findall("{*}text")}
        self.assertIn("a<b", texts)
        curves = {line.get("stroke"): line.get("points") for line in chart.findall("{*}polyline")}
        for colour, labels in (plot.AHEAD, ["4x", "1x"]), (plot.BEHIND, ["0.5x", "16x"]):
            for point, size, label in zip(curves[colour].split(), ["8 B", "1 KiB"], labels):
                x, y = map(float, point.split(","))
                self.assertAlmostEqual(x, float(texts[size].get("x")), delta=0.2)
                self.assertAlmostEqual(y, float(texts[label].get("y")) - 4, delta=0.2)


if __name__ == "__main__":
    unittest.main()
