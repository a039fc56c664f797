"""oshrun's command line, and what a PE starts with."""

import os
import resource
import tempfile
import unittest

import support
from oshrun_support import OSHRUN, STAND_IN, TestCase, oshrun, script


class CommandLine(TestCase):
    def test_help_and_manual_name_the_same_options(self):
        result = oshrun("--help")
        self.assertEqual(result.returncode, 0)
        manual = (support.SOURCE / "man" / "oshrun.1").read_text().replace("\\-", "-")
        options = [word.rstrip(",") for word in result.stdout.split() if word.startswith("-")]
        self.assertIn("--bind-to", options)
        for option in options:
            self.assertIn(option, manual)

    def test_version(self):
        result = oshrun("--version")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"^oshrun \(Weft\) \d+\.\d+")

    def test_ways_to_give_the_number_of_pes(self):
        for options, pes in [("", 1), ("-n 2", 2), ("-np 3", 3), ("--np=2 --", 2),
                             ("--oversubscribe --allow-run-as-root -np 2", 2)]:
            with self.subTest(options):
                self.assertEqual(oshrun(*options.split(), "echo", "hi").stdout, "hi\n" * pes)

    def test_arguments_reach_the_program_intact(self):
        words = ["-np", "--help", "two words", "", "$HOME", "'"]
        result = oshrun("printf", "%s\\n", *words)
        self.assertEqual(result.stdout.splitlines(), words)

    def test_bad_options_name_the_cause(self):
        for options, cause in [
                ("", "no program"),
                ("-np", "-np needs a value"),
                ("-np 0 true", "not '0'"),
                ("-np two true", "not 'two'"),
                ("-np 99999999999 true", "not '99999999999'"),
                ("-np 2000000000 true", "at most 65535 PEs on a host"),
                ("-map-by a true", "-map-by is not a valid option"),
                ("-x =1 true", "not '=1'"),
                ("--bind-to socket true", "core, numa or none, not 'socket'"),
                ("--timeout 0 true", "not '0'"),
                ("--timeout 5m true", "not '5m'"),
                ("--timeout nan true", "not 'nan'"),
                ("--virtual-hosts 0 true", "not '0'"),
                ("--virtual-hosts 3 -np 2 true", "--virtual-hosts is 3")]:
            with self.subTest(options):
                result = oshrun(*options.split())
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)
                self.assertEqual(result.stderr.count("\n"), 1)

    def test_a_program_that_cannot_run_gets_one_message(self):
        for program, status, cause in [("no-such-program", 127, "No such file or directory"),
                                       ("/etc/passwd", 126, "Permission denied"),
                                       ("/", 126, "Permission denied")]:
            with self.subTest(program):
                result = oshrun("-np", 8, program)
                self.assertEqual(result.returncode, status)
                self.assertEqual(result.stderr, f"oshrun: cannot run {program}: {cause}\n")


class Environment(TestCase):
    def variables(self, *options, **given):
        lines = oshrun(*options, "env", "-0", env=given).stdout.split("\0")[:-1]
        return dict(line.split("=", 1) for line in lines)

    def test_exports(self):
        seen = self.variables("-x", "A=1=2", "-x", "B", "-x", "C=", "-x", "UNSET",
                              A="old", B="kept", D="inherited")
        self.assertEqual([seen.get(name) for name in ("A", "B", "C", "D", "UNSET")],
                         ["1=2", "kept", "", "inherited", None])

    def test_virtual_hosts(self):
        self.assertNotIn("SHMEM_VIRTUAL_HOSTS", self.variables())
        result = oshrun("--virtual-hosts", 2, "-np", 3, "printenv", "SHMEM_VIRTUAL_HOSTS")
        self.assertEqual(result.stdout, "2\n" * 3)

    def test_static_tls_is_added_to_the_users_tunables(self):
        ours = "glibc.rtld.optional_static_tls=4096"
        for given, expected in [("", ours),
                                ("glibc.malloc.check=0", f"glibc.malloc.check=0:{ours}"),
                                ("glibc.rtld.optional_static_tls=8192",) * 2]:
            self.assertEqual(self.variables(GLIBC_TUNABLES=given)["GLIBC_TUNABLES"], expected)

    def test_settings_for_oshrun_itself_stay_there(self):
        self.assertEqual(self.variables(HWLOC_PLUGINS_PATH="/mine")["HWLOC_PLUGINS_PATH"], "/mine")

    def test_pes_inherit_the_callers_descriptors_and_no_others(self):
        with open(os.devnull) as file:
            result = oshrun(*script("pe exchange >/dev/null; ls -m /proc/self/fd", 8),
                            pass_fds=[file.fileno()])
            alone = support.run("ls", "-m", "/proc/self/fd", pass_fds=[file.fileno()])
        self.assertEqual(result.stdout, alone.stdout * 8)

    def test_pes_start_with_the_callers_signal_mask(self):
        command = ["grep", "SigBlk", "/proc/self/status"]
        self.assertEqual(oshrun(*command).stdout, support.run(*command).stdout)


class Pmix(TestCase):
    def assert_exchanged(self, result, pes):
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        peers = ",".join(map(str, range(pes)))
        expected = [f"{pe} of {pes} next {100 + (pe + 1) % pes} peers {peers}" for pe in range(pes)]
        self.assertCountEqual(result.stdout.splitlines(), expected)

    def test_exchange(self):
        for pes in (1, 3):
            self.assert_exchanged(oshrun("-np", pes, STAND_IN, "exchange"), pes)

    def test_pes_may_connect_again_unless_pmix_would_miscount_them(self):
        # A connection that closes spoils any exchange under way. The library guards against that,
        # but the stand-in does not, so its second run waits until all first runs have ended.
        with tempfile.TemporaryDirectory() as ended:
            meet = (f"touch {ended}/$PMIX_RANK; "
                    f"until [ $(ls {ended} | wc -l) = 3 ]; do sleep 0.01; done")
            result = oshrun(*script(f"pe exchange >/dev/null || exit; {meet}; pe exchange", 3))
        if support.pmix_version() >= (4, 1):
            self.assert_exchanged(result, 3)
        else:
            self.assertEqual(result.returncode, 1)
            self.assertIn("joined it again, which needs PMIx 4.1 or later", result.stderr)

    def test_oshrun_inside_a_job(self):
        self.assert_exchanged(oshrun(OSHRUN, "-np", 2, STAND_IN, "exchange"), 2)

    def test_many_pes_raise_a_low_limit_on_open_files(self):
        def lower_limit():
            hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard))

        result = oshrun("-np", 256, STAND_IN, "joined", "exchange", "left",
                        preexec_fn=lower_limit, timeout=60)
        self.assert_exchanged(result, 256)


class Binding(TestCase):
    def planned(self, *options):
        """The CPUs of each PE on a pretended host: 2 NUMA nodes of 4 cores of 2 threads."""
        result = oshrun("--report-bindings", *options, "true",
                        env={"HWLOC_SYNTHETIC": "numa:2 core:4 pu:2"})
        return [line.split()[-1] for line in result.stderr.splitlines()]

    def actual(self, *options, given):
        show = 'echo "$PMIX_RANK" $(grep Cpus_allowed_list /proc/self/status)'
        result = oshrun(*options, *script(show, 2),
                        preexec_fn=lambda: os.sched_setaffinity(0, given))
        return [line.split()[-1] for line in sorted(result.stdout.splitlines())]

    def test_the_default_is_even_blocks(self):
        self.assertEqual(self.planned("-np", 1), ["0-15"])
        self.assertEqual(self.planned("-np", 2), ["0-7", "8-15"])
        self.assertEqual(self.planned("-np", 3), ["0-3", "4-9", "10-15"])

    def test_the_default_is_none_when_oversubscribed(self):
        self.assertEqual(self.planned("-np", 9), ["0-15"] * 9)

    def test_core(self):
        cores = [f"{cpu}-{cpu + 1}" for cpu in range(0, 16, 2)]
        self.assertEqual(self.planned("--bind-to", "core", "-np", 10), cores + cores[:2])

    def test_cores_per_pe(self):
        self.assertEqual(self.planned("--cores-per-pe", 3, "-np", 2), ["0-5", "6-11"])
        for options, cause in [(["-np", 3], "needs 9 cores, but oshrun may use 8"),
                               (["--bind-to", "none"], "cannot go with --bind-to")]:
            result = oshrun("--cores-per-pe", 3, *options, "true",
                            env={"HWLOC_SYNTHETIC": "core:8 pu:2"})
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)

    def test_numa(self):
        self.assertEqual(self.planned("--bind-to", "numa", "-np", 4), ["0-7"] * 2 + ["8-15"] * 2)

    def test_none(self):
        self.assertEqual(self.planned("--bind-to", "none", "-np", 2), ["0-15"] * 2)

    def test_pes_get_the_cpus_that_are_reported(self):
        report = oshrun("--report-bindings", "-np", 2, "true").stderr
        self.assertEqual(self.actual(given=os.sched_getaffinity(0)),
                         [line.split()[-1] for line in report.splitlines()])

    def test_pes_keep_to_the_cpus_that_oshrun_was_given(self):
        cpu = max(os.sched_getaffinity(0))
        for options in ([], *(["--bind-to", kind] for kind in ("core", "numa", "none"))):
            with self.subTest(options):
                self.assertEqual(self.actual(*options, given={cpu}), [str(cpu)] * 2)


if __name__ == "__main__":
    unittest.main()
