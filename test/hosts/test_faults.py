"""Choosing an interface, and what a job does when a PE dies, stops or is cut off."""

import os
import shutil
import signal
import time
import unittest

import launchers
from fault_support import Job, is_running, on, run, wait_for

TIMEOUT = 2
IMPATIENT = {"SHMEM_PEER_TIMEOUT": str(TIMEOUT)}
PROMISE = TIMEOUT + 1 + 2  # The timeout, a probe's interval, and the grace for a closed lifeline.
SLACK = 2  # For a busy machine.


class TestCase(unittest.TestCase):
    def assert_end_within(self, seconds, pids, job):
        start = time.monotonic()
        wait_for(lambda: not any(map(is_running, pids)), job.output)
        self.assertLess(time.monotonic() - start, seconds + SLACK, job.output())

    def assert_fails(self, job, pattern):
        self.assertNotEqual(job.status(), 0, job.output())
        self.assertRegex(job.output(), pattern)


class Interfaces(TestCase):
    """Each host gets an interface that leads nowhere, and that libfabric lists first."""

    def setUp(self):
        for number, host in enumerate(["hosta", "hostb"], 1):
            on(host, f"ip link add decoy up type veth peer nowhere && ip link set nowhere up && "
                     f"ip address add 10.88.0.{number}/24 dev decoy")
            self.addCleanup(on, host, "ip link delete decoy")
            wait_for(lambda: "state UP" in on(host, "ip link show decoy"), lambda: "the decoy")

    def test_the_route_to_the_other_host_decides(self):
        self.assertRegex(run("oshinfo").stdout, r"Between hosts:\s+(tcp|net) on decoy")
        job = Job(self, "brief", SHMEM_DEBUG="1", **IMPATIENT)
        self.assertEqual(job.status(), 0, job.output())
        self.assertEqual(job.output().count(" on eth0; datagrams"), 4, job.output())

    def test_a_link_that_is_cut_before_the_first_connection(self):
        job = Job(self, "brief", SHMEM_OFI_DOMAIN="decoy", **IMPATIENT)
        self.assert_fails(job, r"cannot reach PE \d on host[ab] \(10.88.0.[12]\).*SHMEM_OFI_DOMAIN")


class Deaths(TestCase):
    def test_the_launcher_names_a_killed_pe(self):
        job = Job(self, "busy")
        pids = job.pids()
        os.kill(pids[2], signal.SIGKILL)
        self.assert_end_within(2, pids, job)
        self.assert_fails(job, r"rank 2 .* on node hostb exited on signal 9")

    def test_a_death_that_the_launcher_misses_and_a_child_outlives(self):
        hide_the_death_of_pe_3 = '[ "$PMIX_RANK" = 3 ] || exec "$@"; "$@"; exec sleep 20'
        job = Job(self, "idle_with_child", wrapper=["sh", "-c", hide_the_death_of_pe_3, "sh"])
        pids = job.pids()
        os.kill(pids[3], signal.SIGKILL)
        self.assert_end_within(2 + 2, pids, job)
        self.assert_fails(job, r"\[PE 2\] network: lost contact with PE 3 on hostb .* has ended")

    def test_leaving_after_finalize_is_no_fault(self):
        job = Job(self, "linger", **IMPATIENT)
        self.assertEqual((job.status(), job.output()), (0, ""))


class CutLinks(TestCase):
    def cut(self, host):
        on(host, "ip link set eth0 down")
        self.addCleanup(self.mend, host)

    def mend(self, host):
        on(host, "ip link set eth0 up")
        wait_for(lambda: "state UP" in on(host, "ip link show eth0"), lambda: "the link")
        for each in ["hosta", "hostb", "hostc"]:
            on(each, "ip neighbour flush all")

    def check_cut(self, scenario, hosts):
        job = Job(self, scenario, hosts, **IMPATIENT)
        pids = job.pids()
        self.cut(hosts[-1])
        self.assert_end_within(PROMISE, pids, job)
        # mpirun waits until TCP gives up on its daemon, by default for a quarter of an hour.
        retries = "/proc/sys/net/ipv4/tcp_retries2"
        self.addCleanup(on, "hosta", f"echo {int(on('hosta', f'cat {retries}'))} >{retries}")
        on("hosta", f"echo 1 >{retries}")
        self.assert_fails(job, rf"lost contact with PE \d on {hosts[-1]} .* not answered for 2 s")

    def test_a_busy_job(self):
        self.check_cut("busy", ["hosta", "hostb"])

    def test_an_idle_job_on_three_hosts(self):
        self.check_cut("idle", ["hosta", "hostb", "hostc"])

    def check_cut_under_oshrun(self, launcher):
        job = Job(self, "busy", launcher=("oshrun", "--launcher", launcher), SHMEM_PEER_TIMEOUT="4")
        pids = job.pids()
        self.cut("hostb")
        self.assert_end_within(PROMISE + 2, pids, job)
        self.assert_fails(job, "hostb")

    def test_oshrun_returns_with_mpirun(self):
        self.check_cut_under_oshrun("mpirun")

    @unittest.skipUnless(os.environ.get("WEFT_TEST_PRTERUN"), "WEFT_TEST_PRTERUN is not set")
    def test_oshrun_returns_with_prterun(self):
        self.check_cut_under_oshrun(os.environ["WEFT_TEST_PRTERUN"])

    def test_a_timeout_of_zero_waits_for_the_link(self):
        job = Job(self, "flood", SHMEM_PEER_TIMEOUT="0")
        pids = job.pids()
        self.cut("hostb")
        time.sleep(2)
        self.mend("hostb")
        for pid in pids[:-1]:
            os.kill(pid, signal.SIGUSR1)
        self.assertEqual(job.status(), 0, job.output())


class SlowPes(TestCase):
    def test_a_stopped_pe_is_waited_for(self):
        job = Job(self, "flood", SHMEM_PEER_TIMEOUT="1")
        *senders, target = job.pids()
        os.kill(target, signal.SIGSTOP)
        for pid in senders:
            os.kill(pid, signal.SIGUSR1)
        time.sleep(6)
        self.assertTrue(all(map(is_running, senders)), job.output())
        os.kill(target, signal.SIGCONT)
        self.assertEqual(job.status(), 0, job.output())


if __name__ == "__main__":
    launchers.skip_unless(shutil.which("mpirun"), "mpirun is not installed")
    launchers.main(hosts=3)
