"""oshinfo --test: its report, that its checks can fail, and each of its warnings."""

import functools
import os
import re
import resource
import unittest

from job_support import MIXED, TestCase, launch
from strict_support import card
from support import BUILD, SCRATCH, program, run

MIB = 1 << 20
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def site_check(*wrapper, env=MIXED, measure=0, **options):
    return launch(*wrapper, "oshinfo", "--test", "--measure", measure, env=env, **options)


def shell(script):
    """Words that run a script, and then the command that follows them."""
    return ["sh", "-ec", f'{script}\nexec "$@"', "sh"]


def shared_library(name, *arguments, source=""):
    run("cc", "-shared", "-fPIC", "-o", SCRATCH / name, "-xc", "-", "-xnone", *arguments,
        input=source, check=True)
    return SCRATCH / name


def warnings_of(result):
    """Each warning's hosts and finding. Only one that has a cure on its next line counts."""
    section = result.stdout.partition("Warnings:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S.*)\n      \S.*\.$", section, re.MULTILINE)


class SiteTestCase(TestCase):
    def assert_passes(self, result):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        checks = result.stdout.count(" ... ok\n")
        self.assertRegex(result.stdout, rf"\nPassed: all {checks} checks, with \d+ warnings?\.\n\Z")

    def assert_warns(self, result, *patterns):
        """The job passes, and each pattern is found in exactly one warning."""
        self.assert_passes(result)
        for pattern in patterns:
            found = [warning for warning in warnings_of(result) if re.search(pattern, warning)]
            self.assertEqual(len(found), 1, f"{pattern}\n{result.stdout}")


class Report(SiteTestCase):
    def test_three_hosts_are_named_checked_and_measured(self):
        result = site_check(pes=3, env={"SHMEM_VIRTUAL_HOSTS": "3"}, measure=2)
        self.assert_passes(result)
        self.assertEqual(result.stderr, "")
        self.assertRegex(result.stdout, r"3 PEs on 3 hosts:\n  \S+/0, \S+/1, \S+/2: "
                                        r"provider (tcp|net|tcp;ofi_rxm), NIC lo, "
                                        r"libfabric \d+\.\d+\n\n")
        rows = re.findall(r"(?m)^  ([a-z ]+), .*\)( +[\d.]+){3}  (\S+) to (\S+)$", result.stdout)
        self.assertEqual([row[0] for row in rows],
                         ["latency"] * 3 + ["bandwidth"] * 2 + ["message rate"] * 2)
        for *_, origin, target in rows:
            self.assertEqual((int(origin[-1]) + 1) % 3, int(target[-1]))

    def test_a_job_without_a_network_says_so(self):
        for result, words in ((site_check(env={}), "All PEs share a host"),
                              (site_check(env={}, pes=1), "There is one PE"),
                              (run("oshinfo", "--test"), "No launcher started this PE")):
            self.assert_passes(result)
            self.assertIn(f": shared memory only\n{words}", result.stdout)

    def test_many_hosts_are_summed_up(self):
        result = site_check(*shell('[ "$PMIX_RANK" = 0 ] || export FI_ODD=1'), pes=6,
                            env=card("cxi", SHMEM_SYMMETRIC_SIZE="4K"))
        self.assertIn("6 PEs on 6 hosts:\n  all 6 hosts: provider cxi, NIC strict", result.stdout)
        self.assert_warns(result, r"^\S+/1, \S+/2, \S+/3, \S+/4 and 1 more: FI_ODD",
                          "^all 6 hosts: SHMEM_TRANSPORT=ofi",
                          "heap do not fit, so the checks leave out the heap")

    def test_bad_options(self):
        self.assert_fails(run("oshinfo", "--test", "--measure", "-1"), '--measure is "-1", but')
        self.assert_fails(run("oshinfo", "--measure", "5"), "--measure needs --test")


class Faults(SiteTestCase):
    def with_faults(self, faults, env=MIXED):
        library = program("faulty_library.c", "-shared", "-fPIC")
        return site_check("-x", f"LD_PRELOAD={library}", env={**env, "FAULTS": faults})

    def test_each_fault_fails_its_checks_and_no_others(self):
        result = self.with_faults("short-put long-get stride fetch-add lost-update bare-signal "
                                  "overtaken-put wrong-sum")
        failures = re.findall(r"\n  (.+?): .* FAILED on .*\n    (.*): expected (\w+), found (\w+)",
                              result.stdout)
        expected = {
            "put to (heap|globals)": "from heap: PE 0 .*: 16385 bytes from PE 1: byte 16384",
            "private context": "put: PE 0 .*: 16385 bytes from PE 1: byte 16384",
            "non-blocking get from .*": "to heap: PE 1 .*: byte 8, outside the transfer",
            "batch session": "get: PE 1 .*: byte 8, outside the transfer",
            "strided, on .*": "iput: PE 0 .*: word 3 from PE 1",
            "atomic after a large transfer": "on heap: PE 1 .*: fetch-add after a put",
            "64-bit atomics on .*": "add: PE 1 .*: the fetched value",
            "contended atomic": "32-bit: .*: the total of the counters",
            "put with signal to .*": "set: PE 0 .*: 8 bytes from PE 1: byte 0",
            "fence": "put then put: PE 0 .*: 8 bytes from PE 1: byte 0",
            "collectives": r"large reduction: PE 1 .*: element \d+ of \d+"}
        self.assertEqual(len(failures), 16, result.stdout)
        for check, detail, wanted, found in failures:
            [pattern] = [text for name, text in expected.items() if re.fullmatch(name, check)]
            self.assertRegex(detail, f"^{pattern}$")
            self.assertNotEqual(wanted, found)
        self.assertIn("\nFAILED: 16 of 22 checks", result.stdout)
        self.assertEqual(result.returncode, 1)

    def test_the_output_ends_with_the_step_that_crashed_or_hung(self):
        for fault in "crash", "hang":
            result = self.with_faults(fault, env={})
            self.assertRegex(result.stdout, r"\n  strided, on heap: iput, iget\n?\Z")
            self.assertNotEqual(result.returncode, 0)


@functools.lru_cache(maxsize=None)
def can_mount():
    return run(*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", "/sys/class").returncode == 0


class Warnings(SiteTestCase):
    def with_cards(self, ports, **options):
        """Runs on a host whose only cards are these, each with one port in the given state."""
        if not can_mount():
            self.skipTest("needs a private mount namespace")
        script = ["mount -t tmpfs none /sys/class", "ulimit -l 64"]
        for name, state in ports.items():
            port = f"/sys/class/infiniband/{name}/ports/1"
            script.append(f"mkdir -p {port}; echo '{state}' >{port}/state" if state
                          else f"mkdir -p /sys/class/cxi/{name}")
        return site_check(before=[*PRIVATE_MOUNTS, *shell("\n".join(script))], **options)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two processors")
    def test_a_sound_site_has_none(self):
        result = self.with_cards({})
        self.assert_passes(result)
        self.assertIn("with 0 warnings", result.stdout)
        self.assertNotIn("Warnings:", result.stdout)

    def test_cards_that_are_idle_or_down(self):
        result = self.with_cards({"mlx5_0": "4: ACTIVE", "mlx5_1": "1: DOWN", "cxi0": None})
        self.assert_warns(result, "over TCP, although there is the NIC mlx5_0",
                          "over TCP, although there is the NIC cxi0",
                          "the NIC mlx5_1 has no active port", "ulimit -l is 64 KiB")
        self.assertRegex(result.stderr, r"\A\[PE 0\] libfabric: falling back to \S+: on PE 0, "
                                        r"libfabric has no provider for the NIC cxi0.*\n\Z")

    def test_a_job_on_a_card_minds_neither_a_spare_port_nor_a_filter(self):
        result = self.with_cards({"strict": "4: ACTIVE", "spare": "1: DOWN"},
                                 env=card("cxi", FI_PROVIDER="cxi", SHMEM_SYMMETRIC_SIZE="4K"))
        self.assert_passes(result)
        self.assertNotRegex(result.stdout, "the NIC|FI_PROVIDER")

    def test_limits_and_settings(self):
        settings = {"SHMEM_AGGREGATE": "off", "SHMEM_AGREGATE": "on", "FI_PROVIDER": "tcp,ofi_rxm",
                    "FI_MR_CACHE_MAX_COUNT": "0", "FI_LOG_LEVEL": "info", "FI_LOG_PROV": "none",
                    "SHMEM_SYMMETRIC_SIZE": "200K"}
        result = site_check(*shell("ulimit -n 200"), env={**MIXED, **settings}, pes=3,
                            before=["taskset", "-c", min(os.sched_getaffinity(0))])
        self.assert_warns(result, r"^\S+/0, \S+/1: ulimit -n is 200,", "more PEs than processors",
                          "SHMEM_AGGREGATE=off", "SHMEM_AGREGATE is not a setting",
                          "FI_PROVIDER=tcp,ofi_rxm hides", "FI_MR_CACHE_MAX_COUNT=0",
                          "FI_LOG_LEVEL", "heap do not fit, so the checks stop at 9. KiB")

    def test_checking_and_profiling(self):
        result = site_check(env={"SHMEM_CHECK": "1", "SHMEM_PROFILE": str(SCRATCH / "site.html"),
                                 "SHMEM_TRACE": str(SCRATCH / "trace.json")}, pes=1)
        self.assert_warns(result, "SHMEM_CHECK", "SHMEM_PROFILE", "SHMEM_TRACE")

    def test_hosts_that_differ(self):
        # This stands in front of the real libfabric, and changes only its version.
        folder = re.search(r"^LIBFABRIC_LIBDIR = (.*)", (BUILD / "Makefile").read_text(), re.M)[1]
        real = shared_library("real.so", f"-Wl,-soname,{os.path.join(folder, 'libfabric.so')}")
        older = shared_library("older.so", "-Wl,-soname,libfabric.so.1,--no-as-needed", real,
                               source="unsigned fi_version(void) { return 1 << 16 | 14; }")
        script = f"""if [ "$PMIX_RANK" = 0 ]; then export SHMEM_HUGE_PAGES=off FI_ODD=1
                     else export FI_ODD=2 SHMEM_PEER_TIMEOUT=30 LD_PRELOAD={older}; fi"""
        self.assert_warns(site_check(*shell(script), env={**MIXED, "SHMEM_SYMMETRIC_SIZE": "4K"}),
                          r'^\S+/1: FI_ODD is "2", but "1" on \S+/0$',
                          'SHMEM_HUGE_PAGES is unset, but "off"',
                          'SHMEM_PEER_TIMEOUT is "30", but unset', r"libfabric is 1\.14, but \d")

    def test_a_provider_that_was_passed_over(self):
        result = site_check(env=card("efa", STRICT_PIN_LIMIT="100000", SHMEM_SYMMETRIC_SIZE="4K",
                                     SHMEM_OFI_PROVIDER="efa,tcp", SHMEM_OFI_DOMAIN="strict,lo"))
        self.assert_warns(result, "passed over: efa on strict: cannot register")
        self.assertIn("provider tcp", result.stdout)

    def test_a_card_that_can_pin_little_is_checked_with_what_fits(self):
        def lower_limit():
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))

        result = site_check(env=card("cxi", STRICT_PIN_LIMIT=str(3 * MIB)), measure=1,
                            preexec_fn=lower_limit)
        self.assert_warns(result, "ulimit -l is 64 KiB", "heap do not fit")


if __name__ == "__main__":
    unittest.main()
