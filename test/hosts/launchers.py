"""What must hold under every launcher, and the way onto the test hosts."""

import os
import pathlib
import re
import socket
import subprocess
import sys
import unittest

HERE = pathlib.Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tools"))

from job_support import TIME_LIMIT, each_pe  # noqa: E402
from oshrun_support import ODD_WORDS  # noqa: E402
from support import SCRATCH, marked, program, run  # noqa: E402

TWO_EACH = ["hosta", "hosta", "hostb", "hostb"]
SKIPPED = 77


def skip_unless(condition, reason):
    if not condition:
        print(f"skipped, because {reason}", file=sys.stderr)
        sys.exit(SKIPPED)


def main(*wrapper, hosts=2):
    """Runs the calling file's tests on the first of some test hosts."""
    if socket.gethostname() != "hosta":
        os.execv(HERE / "on-hosts",
                 [HERE / "on-hosts", str(hosts), *wrapper, sys.executable, *sys.argv])
    unittest.main()


def launch(*command, env=None):
    return run("timeout", "--kill-after=5", TIME_LIMIT, *command, env=env)


def ring(*command):
    return launch(*command, program("ring.c"))


def count_cores():
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({pathlib.Path(topology.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})


class TestCase(unittest.TestCase):
    def assert_ring(self, result, hosts):
        """The PEs were on these hosts, and each heard from the one before it."""
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertCountEqual(result.stdout.splitlines(), [
            f"PE {pe} on {host} follows PE {(pe - 1) % len(hosts)}"
            for pe, host in enumerate(hosts)])

    def assert_refused(self, result, advice):
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, advice)


class LauncherTests:
    """Mixed into a TestCase that sets these two."""

    launcher: str
    direct: list  # Starts two PEs on each host, without oshrun.

    def oshrun(self, hosts="hosta:2,hostb:2"):
        return ["oshrun", "--launcher", self.launcher, "-H", hosts]

    def test_a_job_through_oshrun(self):
        self.assert_ring(ring(*self.oshrun()), TWO_EACH)

    def test_a_job_started_directly(self):
        self.assert_ring(ring(*self.direct), TWO_EACH)

    def test_hosts_agree_on_a_provider(self):
        script = '[ "$(hostname)" = hosta ] || export FI_PROVIDER=^sockets; exec "$0"'
        result = launch(*self.oshrun(), "sh", "-c", script, program("ring.c"),
                        env={"SHMEM_OFI_PROVIDER": "sockets,tcp"})
        self.assert_ring(result, TWO_EACH)
        self.assertRegex(result.stderr, r"\A.* falling back to tcp\S*: PE 2 has no sockets\n\Z")

    def test_uneven_shares(self):
        self.assert_ring(ring(*self.oshrun("hosta,hostb:2")), ["hosta", "hostb", "hostb"])

    def test_arguments_and_settings_arrive_intact(self):
        values = {f"{prefix}_ODD_{i}": word for i, word in enumerate(ODD_WORDS)
                  for prefix in ("FI", "NAMED", "GIVEN")}
        inherited = {name: "old" if name.startswith("GIVEN") else value
                     for name, value in values.items()}
        exports = [f"-x={name}" if name.startswith("NAMED") else f"-x={name}={value}"
                   for name, value in values.items() if not name.startswith("FI")]
        show = ("import os, sys; print(sys.argv[1:]); "
                "print(sorted(item for item in os.environ.items() if '_ODD_' in item[0]))")
        result = launch(*self.oshrun("hostb"), *exports, sys.executable, "-c", show, *ODD_WORDS,
                        env=inherited)
        self.assertEqual(result.stdout.splitlines(),
                         [str(ODD_WORDS), str(sorted(values.items()))], result.stderr)

    def test_a_job_of_several_programs(self):
        first, second = (program("several.c", f'-DNAME="{name}"') for name in ("a", "bb"))
        result = launch(*self.oshrun(), "-np", 3, first, ":", "-np", 1, "-x", "OWN=!", second, ":")
        self.assertCountEqual(result.stdout.splitlines(), [
            *each_pe("of 4 is a, sum 6, constant shared:", 3),
            "PE 3 of 4 is bb, sum 6, constant apart: :!"], result.stderr)

    def test_the_launcher_reads_the_file_that_holds_a_long_list(self):
        hosts = SCRATCH / "many"
        hosts.write_text("hosta:2\nhostb:2\n" + "".join(f"node{i}:2\n" for i in range(9998)))
        command = run("oshrun", "--launcher", self.launcher, "--hostfile", hosts, "--dry-run",
                      program("ring.c"), env={"TMPDIR": str(SCRATCH)}).stdout
        [written] = SCRATCH.glob("oshrun-hosts-*")
        written.write_text("".join(written.read_text().splitlines(True)[:2]))
        command = re.sub(r"\b20000\b", "4", re.sub(r"=10000\b", "=2", command))
        self.assert_ring(launch("sh", "-c", command), TWO_EACH)

    def test_pes_have_their_grace_after_sigterm(self):
        checkpoint = "trap 'sleep 2; echo saved; exit' TERM; echo up; sleep 60 & wait"
        with subprocess.Popen(["timeout", "--foreground", str(TIME_LIMIT),
                               *self.oshrun("hosta,hostb"), "--grace", "10", "sh", "-c",
                               checkpoint], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True) as job:
            self.assertEqual(job.stdout.readline() + job.stdout.readline(), "up\nup\n")
            job.terminate()
            self.assertEqual(job.communicate(timeout=8)[0].count("saved"), 2)

    def test_global_exit_flushes_and_gives_its_status(self):
        for start in self.oshrun(), self.direct:
            for status, others in (0, "barrier"), (9, "compute"):
                with self.subTest(start=start[0], status=status):
                    result = launch(*start, program("ending.c"), "end", "global_exit", status,
                                    others)
                    self.assertEqual(result.returncode, status, result.stderr)
                    said = [line for line in result.stdout.splitlines() if line.startswith("PE")]
                    self.assertCountEqual(said, each_pe("was here", 4))

    def test_a_failed_pe_ends_the_job(self):
        result = launch(*self.oshrun(), "sh", "-c", "[ $PMIX_RANK != 3 ] || exit 5; exec sleep 60")
        self.assertNotIn(result.returncode, (0, 124, 137), result.stderr)

    def test_a_timeout_says_where_each_pe_is(self):
        result = launch(*self.oshrun(), "--timeout", 3, program("hanging.c", "-g"), "scattered")
        for pe, place in enumerate(["wait", "spin", "sleep", "barrier"]):
            self.assertRegex(result.stderr, marked("hanging.c", rf"\[PE {pe}\] wher.* at @{place}"))
        self.assertEqual(result.returncode, 124)

    def test_checking_and_profiling_reach_every_host(self):
        result = launch(*self.oshrun(), "--check", program("hanging.c", "-g"), "all_wait")
        self.assertRegex(result.stderr, "deadlock: .*\n  PEs 0-3: shmem_long_wait_until")
        result = ring(*self.oshrun(), "--profile", SCRATCH / "ring.html")
        self.assert_ring(result, TWO_EACH)
        self.assertRegex(result.stderr, "4 puts, gets and atomics .* 50% by shared memory")

    def test_the_site_check_is_found_in_this_hosts_path_and_passes(self):
        result = launch(*self.oshrun("hosta,hostb:2"), "oshinfo", "--test", "--measure", 5)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertRegex(result.stdout,
                         r"3 PEs on 2 hosts:\n  hosta, hostb: provider (tcp|net).* eth0,")
        self.assertRegex(result.stdout, r"latency, get .* (hosta to hostb|hostb to hosta)\n")
        self.assertIn("Passed: all", result.stdout)

    def test_binding_keeps_each_hosts_share(self):
        for binding in "core", "numa":
            with self.subTest(binding):
                self.assert_ring(ring(*self.oshrun(), "--bind-to", binding), TWO_EACH)

    def test_pes_are_bound_only_on_request(self):
        def cpus(*options):
            show = "grep Cpus_allowed_list /proc/self/status"
            result = launch(*self.oshrun("hostb:2"), *options, *show.split())
            self.assertEqual(result.stdout.count("\n"), 2, result.stderr)
            return set(result.stdout.splitlines())

        self.assertEqual(len(cpus()), 1)
        self.assertEqual(len(cpus("--bind-to", "core")), min(count_cores(), 2))

    def test_tags(self):
        result = launch(*self.oshrun("hostb:2"), "--tag-output", "echo", "hi")
        self.assertRegex(result.stdout, r"\A(.*[01]\b.*: ?hi\n){2}\Z")
        self.assertEqual(result.stderr, "")


class OpenMpiTests(LauncherTests):
    def test_more_pes_than_slots(self):
        result = ring(*self.oshrun("hosta,hostb"), "-np", 6, "--bind-to", "core")
        self.assert_ring(result, ["hosta"] * 3 + ["hostb"] * 3)
