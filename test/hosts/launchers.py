"""What must hold under every launcher, and the way onto the test hosts."""

import contextlib
import itertools
import os
import pathlib
import re
import signal
import socket
import subprocess
import sys
import tempfile
import unittest

from job_support import TIME_LIMIT, each_pe
from oshrun_support import ODD_WORDS
from support import SCRATCH, pmix_version, program, run, source_of

HERE = pathlib.Path(__file__).resolve().parent
TWO_EACH = ["hosta", "hosta", "hostb", "hostb"]
SKIPPED = 77
HYBRID_ORDERS = ["+mpi +shmem -shmem -mpi", "+mpi +shmem -mpi -shmem", "+shmem +mpi -mpi -shmem",
                 "+shmem +mpi -shmem -mpi"]
# The compiler of another MPICH, or of Intel MPI, to go with WEFT_TEST_HYDRA.
MPICH_CC = os.environ.get("WEFT_TEST_MPICH_CC", "mpicc.mpich")


def skip_unless(condition, reason):
    if not condition:
        print(f"skipped, because {reason}", file=sys.stderr)
        sys.exit(SKIPPED)


def main(*wrapper, hosts=2):
    """Runs the calling file's tests on the first of some test hosts."""
    if socket.gethostname() != "hosta":
        os.execv(HERE / "on-hosts",
                 [HERE / "on-hosts", str(hosts), *wrapper, sys.executable, *sys.argv])
    # The unshare of util-linux 2.36 leaves these ignored, and every job would inherit that.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unittest.main()


def launch(*command, env=None):
    return run("timeout", "--kill-after=5", TIME_LIMIT, *command, env=env)


def ring(*command):
    return launch(*command, program("ring.c"))


def run_hybrid(order, *start):
    """On virtual hosts, Weft needs the launcher until its end. MPICH stays in shared memory."""
    return launch(*start, program("hybrid.c", compiler=MPICH_CC), *order.split(),
                  env={"UCX_TLS": "sm,self", "SHMEM_VIRTUAL_HOSTS": "2"})


def slow_to_disconnect():
    """Words to put before a program, so that PE 3 is the last to leave PMIx."""
    library = SCRATCH / "slow_to_disconnect.so"
    run("cc", "-shared", "-fPIC", source_of("slow_to_disconnect.c"), "-o", library, check=True)
    # A sanitizer would insist on coming first.
    return ["env", f"LD_PRELOAD={library}",
            f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"]


def count_cores():
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({pathlib.Path(topology.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})


def cpu_set(text):
    """Reads a list such as "0-2,5"."""
    ranges = [item.split("-") for item in text.split(",")]
    return {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


class TestCase(unittest.TestCase):
    def assert_ring(self, result, hosts):
        """The PEs were on these hosts, and each heard from the one before it."""
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertCountEqual(result.stdout.splitlines(), [
            f"PE {pe} on {host} follows PE {(pe - 1) % len(hosts)}"
            for pe, host in enumerate(hosts)])

    def assert_hybrid_runs(self, orders, *start):
        for order in orders:
            with self.subTest(order):
                result = run_hybrid(order, *start)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertCountEqual(result.stdout.splitlines(), each_pe("of 3", 3))

    def assert_refused(self, result, advice):
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, advice)


class JobTests:
    """How jobs start and end. Mixed into a TestCase that sets these two."""

    launcher: str
    direct: list  # Starts two PEs on each host, without oshrun.

    def oshrun(self, hosts="hosta:2,hostb:2"):
        return ["oshrun", "--launcher", self.launcher, "-H", hosts]

    @contextlib.contextmanager
    def started(self, *command):
        """A job through oshrun, once each of its four PEs has printed that it is ready."""
        # A shell starts its background commands with SIGQUIT ignored, and oshrun would respect it.
        with subprocess.Popen([*map(str, [*self.oshrun(), *command])], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_DFL)
                              ) as job:
            signal.signal(signal.SIGALRM, lambda *_: self.fail("the job is past its time limit"))
            signal.alarm(3 * TIME_LIMIT)
            try:
                ready = (line for line in job.stdout if line == "ready\n")
                self.assertEqual(len([*itertools.islice(ready, 4)]), 4)
                yield job
            finally:
                signal.alarm(0)
                job.kill()

    def test_a_job_through_oshrun(self):
        self.assert_ring(ring(*self.oshrun()), TWO_EACH)

    def test_a_job_started_directly(self):
        self.assert_ring(ring(*self.direct), TWO_EACH)

    def test_a_job_of_several_programs(self):
        first, second = (program("several.c", f'-DNAME="{name}"') for name in ("a", "bb"))
        result = launch(*self.oshrun(), "-np", 3, first, ":", "-np", 1, "-x", "OWN=!", second, ":")
        self.assertCountEqual(result.stdout.splitlines(), [
            *each_pe("of 4 is a, sum 6, constant shared:", 3),
            "PE 3 of 4 is bb, sum 6, constant apart: :!"], result.stderr)

    def test_global_exit_flushes_and_gives_its_status(self):
        for start in self.oshrun(), self.direct:
            for status, others in (0, "barrier"), (9, "compute"):
                with self.subTest(start=start[0], status=status):
                    result = launch(*start, program("ending.c"), "end", "global_exit", status,
                                    others)
                    self.assertEqual(result.returncode, status, result.stderr)
                    said = [line for line in result.stdout.splitlines() if line.startswith("PE")]
                    self.assertCountEqual(said, each_pe("was here", 4))

    def test_no_pe_leaves_while_another_may_need_it(self):
        result = launch(*self.direct, program("ending.c"), "linger_in_finalize",
                        tempfile.mkdtemp(dir=SCRATCH))
        self.assertCountEqual(result.stdout.splitlines(), each_pe("left in time", 4), result.stderr)

    def test_a_failed_pe_ends_the_job(self):
        script = "[ ${PMIX_RANK-$PMI_RANK} != 3 ] || exit 5; exec sleep 60"
        result = launch(*self.oshrun(), "sh", "-c", script)
        self.assertNotIn(result.returncode, (0, 124, 137), result.stderr)

    def test_pes_have_their_grace_after_sigterm(self):
        # Nothing runs in the background, where it could miss the signal and keep the output open.
        checkpoint = ("trap 'trap \"\" TERM; sleep 2; echo saved; exit 0' TERM; echo ready; "
                      "while :; do sleep 0.2; done")
        with self.started("--grace", 20, "sh", "-c", checkpoint) as job:
            job.terminate()
            self.assertEqual(job.stdout.read().count("saved"), 4)
            self.assertEqual(job.wait(), 143)

    def test_sigquit_says_where_each_pe_is(self):
        with self.started(program("hanging.c", "-g"), "scattered") as job:
            job.send_signal(signal.SIGQUIT)
            output = job.stdout.read()
            self.assertEqual(job.wait(), 131, output)
        for pe in range(4):
            self.assertRegex(output, rf"\[PE {pe}\] wher.* at hanging.c:\d+")

    def test_a_timeout_ends_the_job(self):
        result = launch(*self.oshrun(), "--timeout", 1, "sleep", 60)
        self.assertIn("the job reached its --timeout", result.stderr)
        self.assertEqual(result.returncode, 124)


class PmiTests(JobTests):
    """For launchers that speak PMI-1."""

    def test_oshrun_gives_the_status_of_the_pe_that_failed(self):
        # On one host, no other PE notices the failure and fails too.
        result = launch(*self.oshrun("hostb:2"), program("ending.c"), "end", "exit", 5, "barrier")
        self.assertEqual(result.returncode, 5, result.stderr)
        self.assertIn("PE 1 was here", result.stdout)

    def test_a_pe_that_vanishes_ends_a_job_that_was_started_directly(self):
        for how, number in ("_exit", 0), ("raise", 9):
            with self.subTest(how):
                result = launch(*self.direct, program("ending.c"), "end", how, number, "barrier")
                self.assertNotIn(result.returncode, (0, 124), result.stderr)
                self.assertNotIn("went on", result.stdout)

    def test_a_program_that_a_pe_runs_is_a_job_of_its_own(self):
        self.assert_ring(launch(*self.direct, program("parent.c"), program("ring.c")), ["hosta"])


class LauncherTests(JobTests):
    """The rest, which oshrun says differently to each launcher."""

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

    def test_the_launcher_reads_the_file_that_holds_a_long_list(self):
        hosts = SCRATCH / "many"
        hosts.write_text("hosta:2\nhostb:2\n" + "".join(f"node{i}:2\n" for i in range(9998)))
        command = run("oshrun", "--launcher", self.launcher, "--hostfile", hosts, "--dry-run",
                      program("ring.c"), env={"TMPDIR": str(SCRATCH)}).stdout
        written = pathlib.Path(re.search(rf"{SCRATCH}/oshrun-hosts-\w+", command)[0])
        written.write_text("".join(written.read_text().splitlines(True)[:2]))
        command = re.sub(r"\b20000\b", "4", re.sub(r"=10000\b", "=2", command))
        self.assert_ring(launch("sh", "-c", command), TWO_EACH)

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

    def test_cores_per_pe_and_the_report_of_bindings(self):
        def cpus(hosts, *options):
            show = ("import os, socket; pe = os.getenv('PMIX_RANK') or os.getenv('PMI_RANK'); "
                    "cpus = os.sched_getaffinity(0); "
                    "os.write(1, f'{pe} {socket.gethostname()} {cpus};'.encode())")
            result = launch(*self.oshrun(hosts), "--report-bindings", *options,
                            sys.executable, "-c", show)
            reported = re.findall(r"oshrun: PE (\d) runs on (\w+), CPUs ([-,\d]+)\n", result.stderr)
            actual = re.findall(r"(\d) (\w+) {(.*?)};", result.stdout)
            self.assertCountEqual([(pe, host, cpu_set(text)) for pe, host, text in reported],
                                  [(pe, host, cpu_set(text)) for pe, host, text in actual],
                                  result.stderr)
            self.assertEqual({host for _, host, _ in actual}, {"hosta", "hostb"}, result.stderr)
            return [cpu_set(text) for _, _, text in sorted(actual)]

        cpus("hosta,hostb")
        if count_cores() >= 2:
            first, second, third, fourth = cpus("hosta:2,hostb:2", "--cores-per-pe", 1)
            self.assertFalse(first & second or third & fourth)
            for wide in cpus("hosta,hostb", "--cores-per-pe", 2):
                self.assertGreater(len(wide), len(first))

    def test_every_host_gets_the_environment_and_no_command_line_shows_it(self):
        values = {"OMP_NUM_THREADS": "3", "PYTHONPATH": "/a b:/c", "TOKEN": "s3cret-1",
                  "FI_KEY": "s3cret-2"}
        # The test hosts share their processes, so each PE sees the launcher's and its daemons'.
        show = ("import os, subprocess; "
                "commands = subprocess.check_output(['ps', '-eww', '-o', 'args']); "
                f"seen = [os.getenv(name) for name in {list(values)}]; "
                "os.write(1, f'{seen} {commands.count(b\"s3\" b\"cret\")};'.encode())")
        result = launch(*self.oshrun("hosta,hostb"), sys.executable, "-c", show, env=values)
        self.assertEqual(result.stdout, f"{list(values.values())} 0;" * 2, result.stderr)

    def test_tags(self):
        result = launch(*self.oshrun("hostb:2"), "--tag-output", "echo", "hi")
        self.assertRegex(result.stdout, r"\A(.*[01]\b.*[]:] ?hi\n){2}\Z")
        self.assertEqual(result.stderr, "")


class OpenMpiTests(LauncherTests):
    def test_a_hosts_own_variables_stay_on_it(self):
        result = launch(*self.oshrun("hostb"), "-x", "DISPLAY", "sh", "-c",
                        'echo "$HOSTNAME,$SSH_AUTH_SOCK,$PBS_NODENUM,$DISPLAY,$PBS_JOBID"',
                        env={"HOSTNAME": "hosta", "SSH_AUTH_SOCK": "/a", "PBS_NODENUM": "0",
                             "DISPLAY": ":none", "PBS_JOBID": "7"})
        self.assertRegex(result.stdout, r"\A(hostb)?,,,:none,7\n\Z", result.stderr)

    def test_a_script_runs_programs_in_turn_though_one_pe_lags(self):
        if pmix_version() < (4, 1):
            self.skipTest("PMIx before 4.1 does not let a PE join again")
        script = [*slow_to_disconnect(), "sh", "-c", '{ "$0" && "$0"; } >/dev/null && exec "$0"']
        self.assert_ring(ring(*self.oshrun("hosta,hostb:3"), *script), ["hosta"] + ["hostb"] * 3)
        self.assert_ring(ring("oshrun", "-np", 4, *script), ["hosta"] * 4)

    def test_more_pes_than_slots(self):
        result = ring(*self.oshrun("hosta,hostb"), "-np", 6, "--bind-to", "core")
        self.assert_ring(result, ["hosta"] * 3 + ["hostb"] * 3)
