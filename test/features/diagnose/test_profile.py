"""oshrun --profile and --trace: counts of known traffic, the files, and the page in a browser."""

import collections
import functools
import html
import json
import os
import pathlib
import re
import shutil
import tempfile
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import SCRATCH, marked, program, run

HOSTILE = ["</script><img id=injected src=x onerror=\"document.title='run'\">",
           "<!--", "%data%", "&lt;"]


def new_folder():
    return pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))


class Run:
    def __init__(self, *arguments, pes=4, env=MEMORY, options=("-g",)):
        self.folder = new_folder()
        self.result = launch("--profile", "a page.html", "--trace", "timeline",
                             program("profiled.c", *options), *arguments, pes=pes, env=env,
                             cwd=self.folder)
        assert self.result.returncode == 0, self.result.stderr
        self.data = json.loads((self.folder / "a page.json").read_text())

    def slices(self):
        events = json.loads((self.folder / "timeline").read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"]

    def routines(self):
        return {row["routine"]: (row["calls"], row["bytes"]) for row in self.data["routines"]}


@functools.lru_cache(maxsize=None)
def known():
    return Run("known")


class Counts(TestCase):
    def test_traffic_between_each_pair_on_every_path(self):
        operations, sizes = [[0] * 4 for _ in range(4)], [[0] * 4 for _ in range(4)]
        for pe in range(4):
            for step, count, size in [(1, 10 * (pe + 1) + 5, 80 * (pe + 1) + 3 * 65536 + 128 + 24),
                                      (-1, 1, 800), (0, 1, 4)]:
                operations[pe][(pe + step) % 4], sizes[pe][(pe + step) % 4] = count, size
        # Between hosts only the puts of 64 KiB are too large for a batch.
        for env, paths in [(MEMORY, (128, 0, 0)), (MIXED, (56, 66, 6)), (FABRIC, (4, 112, 12)),
                           ({**FABRIC, "SHMEM_AGGREGATE": "off"}, (4, 0, 124)),
                           ({"SHMEM_CHECK": "1", "SHMEM_CHECK_IGNORE": "data"}, (128, 0, 0))]:
            with self.subTest(env):
                data = Run("known", env=env).data
                self.assertEqual(data["traffic"],
                                 {"pes_per_cell": 1, "operations": operations, "bytes": sizes})
                self.assertEqual(tuple(data["paths"][path]["operations"]
                                       for path in ("shared_memory", "batch", "native")), paths)

    def test_routines_with_and_without_inlining(self):
        for profile in known(), Run("known", options=("-O2", "-finline-shmem")):
            self.assertEqual(profile.routines(), {
                "shmem_long_p": (100, 800), "shmem_long_put": (12, 12 * 65536),
                "shmem_long_iput": (4, 512), "shmem_long_put_signal": (4, 96),
                "shmem_long_get_nbi": (4, 3200), "shmem_float_atomic_fetch": (4, 16),
                "shmem_barrier_all": (4, 0), "shmem_long_sum_reduce": (4, 160),
                "shmem_fence": (4, 0), "shmem_finalize": (4, 0)})

    def test_sizes(self):
        self.assertEqual({row["up_to"]: row["operations"] for row in known().data["sizes"]},
                         {4: 4, 8: 100, 32: 4, 128: 4, 1024: 4, 65536: 12})

    def test_sites(self):
        sites = {row["routine"]: row["site"] for row in known().data["sites"]}
        for routine, mark in ("long_p", "@p"), ("float_atomic_fetch", "@fetch"):
            self.assertRegex(sites[f"shmem_{routine}"], marked("profiled.c", mark))

    def test_waiting_for_a_late_pe(self):
        late, *others = known().data["pes"]
        for pe in others:
            self.assertTrue(late["waiting_seconds"] + 0.1 < pe["waiting_seconds"] <= pe["seconds"])
        self.assertRegex("\n".join(known().data["advice"]),
                         r"\APE [123] waited .* PE 0 for only.*\Z")

    def test_waiting_for_late_pes_is_told_from_communication(self):
        for pe in known().data["pes"][1:]:
            self.assertTrue(0.1 < pe["late_seconds"] <= pe["waiting_seconds"] + 1e-6, pe)
        for env in MEMORY, MIXED:
            profile = Run("take_turns", env=env)
            for pe in profile.data["pes"]:
                self.assertGreater(pe["late_seconds"], 0.15)
            self.assertRegex(profile.result.stderr,
                             r"waiting: [1-9]\d*% for late PEs, \d+% for communication")

    def test_summary(self):
        self.assertRegex(known().result.stderr, marked("profiled.c", (
            r"profile: 4 PEs, .*\n  128 puts, gets and atomics moved 772.5 KiB: 100% by shared .*\n"
            r" +[\d.]+% in 4 calls of shmem_barrier_all at @barrier\n"
            r"(.*\n)*.*wrote .*a page.html")))

    def test_advice_on_round_trips_quiets_and_a_hot_spot(self):
        advice = "\n".join(Run("chatty").data["advice"])
        for pattern in ("shmem_long_g at @g made 3000 small blocking gets.*_nbi",
                        "shmem_quiet at @quiet was called 4000 times.*shmem_fence",
                        "100% of .* go to PE 0"):
            self.assertRegex(advice, marked("profiled.c", pattern))

    def test_no_fence_is_advised_where_the_quiet_frees_a_source(self):
        advice = "\n".join(Run("reuses_source").data["advice"])
        self.assertRegex(advice, marked("profiled.c", "@frees was called .* a buffer of its own"))
        self.assertNotIn("fence", advice)

    def test_a_second_init_adds_and_exit_writes(self):
        self.assertEqual(Run("twice").routines(),
                         {"shmem_long_p": (8, 64), "shmem_finalize": (4, 0), "exit": (4, 0)})


class Timeline(TestCase):
    def test_it_holds_every_call_in_order_on_one_clock(self):
        calls, ends = collections.Counter(), {}
        for event in known().slices():
            calls[event["name"]] += event["args"]["calls"]
            self.assertGreaterEqual(event["ts"] + 1e-3, ends.get(event["tid"], 0))
            ends[event["tid"]] = event["ts"] + event["dur"]
        self.assertEqual(calls, {name: count for name, (count, _) in known().routines().items()})

        barriers = [event for event in known().slices() if event["name"] == "shmem_barrier_all"]
        self.assertCountEqual([event["pid"] for event in barriers], [1, 2, 3, 4])
        self.assertLess(max(event["ts"] for event in barriers),
                        min(event["ts"] + event["dur"] for event in barriers) + 100)

    def test_memory_stops_growing_and_counts_stay_exact(self):
        profile = Run("long_run", pes=1)
        halfway, end = map(int, profile.result.stdout.split())
        self.assertLess(end - halfway, 256)
        self.assertEqual(profile.routines()["shmem_fence"], (800000, 0))
        self.assertIn("the last 1100001 calls did not fit", profile.result.stderr)


class Files(TestCase):
    def test_a_file_that_cannot_be_written_stops_the_job_at_once_and_spoils_nothing(self):
        folder = new_folder()
        (folder / "old.html").write_text("kept")
        built = shutil.copy(program("profiled.c", "-g"), folder)
        for options, message in [
                (["--profile", "no/such.html"], "cannot write .*no/such.html .*No such file"),
                (["--profile", "old.html", "--trace", "."], "for --trace: Is a directory"),
                (["--profile", "old.html", "--trace", "old.json"], "a file of its own"),
                (["--profile", "data.json"], "a file of its own"),
                (["--trace", built], "that is a program"),
                (["--profile", "-np", "2"], "--profile takes the name of a file")]:
            with self.subTest(options):
                self.assert_fails(launch(*options, built, "known", cwd=folder), message)
                self.assertCountEqual(os.listdir(folder), ["old.html", "profiled"])
                self.assertEqual((folder / "old.html").read_text(), "kept")

    def test_a_full_disk_is_an_error(self):
        self.assert_fails(launch("--trace", "/dev/full", program("profiled.c", "-g"), "neighbours"),
                          "cannot write /dev/full: No space")

    def test_a_job_that_is_cut_short_still_writes_them(self):
        for scenario, status in ("give_up", 3), ("hang", 124):
            for env in MEMORY, MIXED:
                with self.subTest(scenario, env=env):
                    folder = new_folder()
                    result = run("oshrun", "--timeout", 2, "-np", 3, "--profile", "p.html",
                                 "--trace", "t", program("profiled.c", "-g"), scenario, env=env,
                                 cwd=folder)
                    self.assert_fails(result, "wrote .*p.html", status=status)
                    rows = {row["routine"]: row
                            for row in json.loads((folder / "p.json").read_text())["routines"]}
                    self.assertEqual(rows["shmem_long_p"]["calls"], 3)
                    self.assertTrue(json.loads((folder / "t").read_text())["traceEvents"])
                    if scenario == "hang":
                        self.assertGreater(rows["shmem_signal_wait_until"]["seconds"], 0.5)


class Places(TestCase):
    def test_callers_of_a_helper_and_lambdas(self):
        for compiler in filter(shutil.which, ["g++", "clang++"]):
            for level in "-O0", "-O2":
                with self.subTest(compiler=compiler, level=level):
                    folder = new_folder()
                    built = program("helpers.cpp", "-g", level, compiler=compiler)
                    launch("--profile", "p.html", built, pes=1, cwd=folder)
                    rows = "".join(
                        "{calls} {routine} {site} {caller}\n".format(**row)
                        for row in json.loads((folder / "p.json").read_text())["sites"])
                    for row in ["1 shmem_long_p @helper @once", "3 shmem_long_p @helper @thrice",
                                "atomic_inc @stored \n", "atomic_fetch @generic \n"]:
                        self.assertRegex(rows, marked("helpers.cpp", row))
                    self.assertIn("(lambda)", rows)

    def test_the_share_of_waiting_is_of_all_threads_time(self):
        share = re.search(r"(\d+)% of it waiting", Run("waiting_threads", pes=1).result.stderr)[1]
        self.assertIn(int(share), range(30, 101))


# Appended to the page: it points at a cell, switches the measure, and reports what it then sees.
PROBE = """<script>
const heat = document.getElementById("heat"), box = heat.getBoundingClientRect();
const centre = (index, start) => (start + (index + 0.5) * 512 / %(pes)d) / 560;
const colour = (from, to) => heat.getContext("2d").getImageData(
  centre(to, 48) * heat.width, centre(from, 22) * heat.width, 1, 1).data.join();
const seen = {inBytes: colour(1, 2), unused: colour(1, %(unused)d)};
heat.dispatchEvent(new MouseEvent("mousemove", {
  clientX: Math.floor(box.x + centre(2, 48) * box.width),
  clientY: Math.floor(box.y + centre(1, 22) * box.width)}));
Object.assign(document.getElementById("measure"), {value: "operations"}).onchange();
seen.inOperations = colour(1, 2);
seen.injected = document.querySelectorAll("#injected").length;
seen.overflows = document.documentElement.scrollWidth > innerWidth;
for (const id of ["command", "totals", "cell", "advice", "paths", "sizes", "sites", "waiting"])
  seen[id] = document.getElementById(id)[id === "command" ? "textContent" : "innerText"];
document.body.replaceChildren(JSON.stringify(seen));
</script>"""


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class Page(TestCase):
    def look_at(self, profile, unused):
        """The page is moved first, so that it has no other file to lean on."""
        folder = new_folder()
        probe = PROBE % {"pes": len(profile.data["pes"]), "unused": unused}
        (folder / "page.html").write_text((profile.folder / "a page.html").read_text() + probe)
        result = run("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                     *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={folder}/data",
                     "--window-size=1280,900", "--dump-dom", (folder / "page.html").as_uri())
        body = re.search(r"<body>(\{.*\})\s*</body>", result.stdout)
        self.assertTrue(body, result.stderr)
        return json.loads(html.unescape(body[1]))

    def test_it_shows_the_numbers(self):
        seen = self.look_at(known(), unused=3)
        self.assertRegex(seen["totals"], "4 PEs .* 128 puts, gets and atomics moved 773 KiB")
        self.assertEqual(seen["cell"], "PE 1 to PE 2: 25 operations, 192 KiB")
        self.assertEqual(seen["unused"], "255,255,255,255")
        self.assertEqual(len({seen["unused"], seen["inBytes"], seen["inOperations"]}), 3)
        self.assertIn("shared memory\t128\t100.0%", seen["paths"])
        self.assertIn("64 KiB\t12\t", seen["sizes"])
        self.assertRegex(seen["sites"], marked("profiled.c", "@p\tshmem_long_p\t100\t800 B"))
        self.assertIn("For late PEs\tFor communication", seen["waiting"])
        self.assertIn("PE 0 for only", seen["advice"])

    def test_arguments_and_symbols_stay_text(self):
        seen = self.look_at(Run("known", *HOSTILE, os.fsdecode(b"\xff"), options=()), unused=3)
        self.assertTrue(seen["command"].endswith(" ".join([*HOSTILE, "\ufffd"])), seen["command"])
        self.assertIn("(</script><b id=injected>)", seen["sites"])
        self.assertEqual(seen["injected"], 0)

    def test_256_pes(self):
        seen = self.look_at(Run("neighbours", pes=256), unused=3)
        self.assertEqual(seen["cell"], "PE 1 to PE 2: 1 operations, 16 B")
        self.assertEqual(seen["unused"], "255,255,255,255")
        self.assertNotEqual(seen["inBytes"], seen["unused"])
        self.assertEqual(len(re.findall(r"\S.*", seen["waiting"])), 1 + 256)
        self.assertFalse(seen["overflows"])


if __name__ == "__main__":
    unittest.main()
