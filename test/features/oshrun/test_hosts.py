"""How oshrun reads hosts, places PEs on them, and words the job for another launcher."""

import pathlib
import re
import shlex
import shutil
import socket
import sys
import tempfile
import unittest

import support
from oshrun_support import ODD_WORDS, OSHRUN, oshrun

VERSIONS = {"mpirun": "mpirun (Open MPI) 4.1.4", "prterun": "prterun (PRRTE) 3.0.8",
            "srun": "slurm-wlm 22.05.8"}
ALLOCATION = {"SLURM_JOB_NUM_NODES": "3", "SLURM_JOB_CPUS_PER_NODE": "8(x2),4"}
TUNABLES = "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=4096"


def stand_ins(*names, body='printf "%s\\0" "$@"', **versions):
    """A folder to be the whole PATH. Its launchers tell their version, or else run `body`."""
    folder = pathlib.Path(tempfile.mkdtemp(dir=support.SCRATCH))
    (folder / "timeout").symlink_to(shutil.which("timeout"))
    for name, version in {**{name: VERSIONS[name] for name in names}, **versions}.items():
        (folder / name).write_text(
            f'#!/bin/sh\nif [ "$1" = --version ]; then echo "{version}"; else {body}; fi\n')
        (folder / name).chmod(0o755)
    return str(folder)


def hostfile(content):
    path = support.SCRATCH / "hosts"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


class TestCase(unittest.TestCase):
    path = stand_ins("mpirun")

    def dry_run(self, *options, **env):
        return oshrun("--dry-run", *options, "prog", env={"PATH": self.path, **env})

    def command(self, *options, **env):
        result = self.dry_run(*options, **env)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return shlex.split(result.stdout)

    def shares(self, *options):
        words = self.command(*options)
        return words[words.index("--host") + 1]

    def assert_error(self, result, cause):
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertRegex(result.stderr, cause)
        self.assertEqual(result.stderr.count("\n"), 1)


class Hostfiles(TestCase):
    def test_forms(self):
        for text in ["a:2\nb\n", "a slots=2\nb slots=1", "a\nb\na\n", "a\nb\nA\n",
                     "# rack 1\n\n  a:2 # two\nb#\n \t\n", "a\tslots=2\r\nb\r\n", "a:2\rb\r",
                     "\ufeffa:2\nb\n", "a SLOTS = 2 Max_Slots=4\nb", "a : 2\nb",
                     "a max-slots=2\nb", "# caf\xe9\na:2\nb".encode("latin-1")]:
            with self.subTest(text):
                self.assertEqual(self.shares("--hostfile", hostfile(text)), "a:2,b:1")

    def test_names_stay_text(self):
        self.assertEqual(self.shares("-machinefile", hostfile("007\n1e3\nNode-1.x_y\n")),
                         "007:1,1e3:1,Node-1.x_y:1")

    def test_a_bad_line_is_named(self):
        for line, cause in [
                ("-x", "'-x' is not a host name"), ("a,b", "'a,b' is not a host name"),
                ("$(a)", "not a host name"), (":4", "'' is not a host name"),
                ("a\xa0slots=2", r"'a\\xc2\\xa0slots=2' is not"), ("a:0", "not '0'"),
                ("a:", "not ''"), ("a slots=two", "not 'two'"), ("a:9999999999", "not '9+'"),
                ("a b", "slots=N, max_slots=N.* not 'b'"), ("a slot=4", "not 'slot=4'"),
                ("a:2 slots=2", "given twice"), ("a:3 max_slots=2", "above max_slots"),
                ("a:1048576", "more than 1048576 slots")]:
            with self.subTest(line):
                path = hostfile(f"z\r\n\r\n{line}\r\n")
                self.assert_error(self.dry_run("--hostfile", path), f"{path}:3: .*{cause}")

    def test_a_bad_file_is_named(self):
        for content, cause in [("", "names no host"), ("# a\n", "names no host"),
                               ("a\n".encode("utf-16"), "is UTF-16")]:
            self.assert_error(self.dry_run("--hostfile", hostfile(content)), f"hosts {cause}")
        for path, cause in [("/absent", "No such file"), ("/", "Is a directory"),
                            ("/dev/zero", "not text")]:
            self.assert_error(self.dry_run("--hostfile", path), f"{path}.*{cause}")


class Layouts(TestCase):
    def test_shares(self):
        for options, shares in [
                ("-H a,b:2,a", "a:2,b:2"), ("-H a:2,b:2,c -np 3", "a:2,b:1"),
                ("-H a:2,b,c -np 9", "a:4,b:3,c:2"), ("-H a:8,b -N 3", "a:3,b:3"),
                ("-host a,b,c --ppn 2 -np 3", "a:2,b:1")]:
            with self.subTest(options):
                self.assertEqual(self.shares(*options.split()), shares)

    def test_max_slots(self):
        path = hostfile("a slots=1 max_slots=2\nb")
        self.assertEqual(self.shares("--hostfile", path, "-np", 7), "a:2,b:5")
        self.assert_error(self.dry_run("--hostfile", path, "-N", 3), "6 PEs.*max_slots allow 5")

    def test_bad_options(self):
        for options, cause in [
                ("-H a,b -N 2 -np 5", "room for 4"), ("-N 2 -np 3", "1 host has room for 2"),
                ("-N 0", "not '0'"), ("-H a,b -N 2000000000", "too many"), ("-H ,", "no host"),
                ("-H a,-b", "--host: '-b' is not"), ("-H a -H b", "named twice"),
                ("-x A;B=1", "not 'A;B=1'")]:
            with self.subTest(options):
                self.assert_error(self.dry_run(*options.split()), cause)

    def test_this_machine_needs_no_launcher(self):
        for options, env in [
                (["-H", f"localhost:2,{socket.gethostname().upper()}"], ALLOCATION),
                (["-H", "127.0.0.1:3,b", "-np", 3], {}), (["-N", 3], {}),
                (["-np", 3], {"SLURM_JOB_NUM_NODES": "1"})]:
            with self.subTest(options):
                result = oshrun(*options, "/bin/echo", "hi", env={"PATH": stand_ins(), **env})
                self.assertEqual(result.stdout, "hi\n" * 3, result.stderr)

    def test_a_dry_run_on_this_machine(self):
        result = oshrun("--dry-run", "-np", 2, "--tag-output", "-x", "A=b c", "printenv", "A")
        self.assertCountEqual(support.run("sh", "-c", result.stdout).stdout.splitlines(),
                              ["[0] b c", "[1] b c"])


class Choice(TestCase):
    def test_the_order_of_preference(self):
        for names, env, chosen in [
                (VERSIONS, {}, "prterun"), (VERSIONS, ALLOCATION, "srun"),
                (["srun", "mpirun"], {}, "mpirun"), (["mpirun"], ALLOCATION, "mpirun"),
                (["srun"], {}, "srun")]:
            with self.subTest(names=names, env=env):
                self.assertEqual(self.command("-H", "a", PATH=stand_ins(*names), **env)[0], chosen)

    def test_by_name_or_path(self):
        path = stand_ins(*VERSIONS, **{"site run": VERSIONS["srun"]})
        for launcher, option in [("mpirun", "--allow-run-as-root"), ("srun", "--mpi=pmix"),
                                 (f"{path}/site run", "--mpi=pmix")]:
            self.assertEqual(self.command("--launcher", launcher, PATH=path)[:2],
                             [launcher, option])

    def test_errors_give_the_cure(self):
        for options, path, cause in [
                ([], stand_ins(), "PATH has none"),
                ([], stand_ins(mpirun="PALS 1.2, for slurm"), "not a launcher that.*PALS"),
                (["--launcher", "prterun"], self.path, "'prterun' was not found")]:
            self.assert_error(self.dry_run("-H", "a", *options, PATH=path),
                              f"{cause}.*install Open MPI.*--launcher")


class Translation(TestCase):
    path = stand_ins("mpirun", "srun")

    def test_for_mpirun(self):
        for options, env, expected in [
                ("-H a:2,b", {}, "-np 3 --host a:2,b:1 --map-by slot:oversubscribe --bind-to none"),
                ("-H a --bind-to core --cores-per-pe 2 --tag-output", {},
                 "-np 1 --host a:1 --map-by slot:PE=2:oversubscribe "
                 "--bind-to core:overload-allowed --tag-output"),
                ("-N 2 --launcher mpirun", ALLOCATION,
                 "-np 6 --map-by ppr:2:node:oversubscribe --bind-to none")]:
            words = " ".join(self.command(*options.split(), **env))
            self.assertEqual(re.sub(r" -x [^ =]+(?= )", "", words),
                             f"mpirun --allow-run-as-root {expected} --mca oob_tcp_keepalive_time "
                             "10 --mca oob_tcp_keepalive_intvl 10 --mca oob_tcp_keepalive_probes 4 "
                             f"-x {TUNABLES} prog")

    def test_mpirun_is_given_the_program_that_this_hosts_path_has(self):
        folder = stand_ins(prog="1.0")
        self.assertEqual(self.command("-H", "a", PATH=f"{self.path}:{folder}")[-1],
                         f"{folder}/prog")

    def test_the_launchers_keepalive_follows_the_peer_timeout(self):
        self.assertIn("keepalive_time 100", " ".join(
            self.command("-H", "a", "-x", "SHMEM_PEER_TIMEOUT=600")))
        self.assertNotIn("keepalive", " ".join(self.command("-H", "a", SHMEM_PEER_TIMEOUT="0")))

    def test_prteruns_status_is_corrected_only_when_it_has_lost_a_host(self):
        lost = 'printf "PRTE has lost comm" >&2; echo "unication with a remote daemon." >&2'
        for body, status in ((lost, 1), (lost + "; exit 5", 5), ("echo daemon. >&2", 0),
                             ("echo daemon. >&2; trap 'exit 9' TERM; kill $PPID; "
                              "while kill -0 $PPID; do :; done", 9)):
            result = oshrun("-H", "a,b", "prog", env={"PATH": stand_ins("prterun", body=body)})
            self.assertEqual(result.returncode, status)
            self.assertRegex(result.stderr, "daemon.\n$")

    def test_for_prterun(self):
        words = self.command("-H", "a", "--tag-output", PATH=stand_ins("prterun"))
        self.assertIn("--output tag", " ".join(words))

    def test_for_srun(self):
        for options, expected in [
                ("", "--cpu-bind=none"),
                ("-np 12 --bind-to numa --tag-output", "--ntasks=12 --cpu-bind=ldoms --label"),
                ("-np 2 --cores-per-pe 3",
                 "--ntasks=2 --cpus-per-task=3 --threads-per-core=1 --cpu-bind=cores"),
                ("-np 13", "--ntasks=13 --overcommit --cpu-bind=none"),
                ("-np 3 -N 2", "--ntasks=3 --nodes=2 --ntasks-per-node=2 --cpu-bind=none"),
                ("-H a,b", "--ntasks=2 --nodes=2 --ntasks-per-node=1 --nodelist=a,b "
                 "--cpu-bind=none"),
                ("-H a:2,b", "--ntasks=3 --distribution=arbitrary --nodelist=a,a,b "
                 "--cpu-bind=none")]:
            self.assertEqual(
                " ".join(self.command(*options.split(), **ALLOCATION)),
                f"srun --mpi=pmix --kill-on-bad-exit=1 --export=ALL --job-name=prog {expected} "
                f"/bin/sh -c export {TUNABLES}; exec prog")

    def test_what_is_forwarded(self):
        words = support.run(
            "env", "-i", f"PATH={self.path}", "SET=0", "OTHER=o", "SHMEM_A=a", "HOME=/h",
            "TMPDIR=/t", "PMIX_RANK=1", "OMPI_MCA_a=b", "SLURM_PROCID=1", "SGE_TASK_ID=2", "-odd=1",
            "odd*=1", OSHRUN, "--dry-run", "-H", "a", "-x", "SET=1", "-x", "TMPDIR", "-x", "UNSET",
            "prog").stdout.split()
        self.assertCountEqual(
            [word for flag, word in zip(words, words[1:]) if flag == "-x"],
            ["SET=1", "PATH", "OTHER", "SHMEM_A", "TMPDIR", "SGE_TASK_ID", TUNABLES])

    def test_a_shell_runs_a_dry_run_as_oshrun_would(self):
        arguments = ["-H", "a", "-x", "A=it's $a", "prog", *ODD_WORDS]
        env = {"PATH": self.path}
        printed = oshrun("--dry-run", *arguments, env=env).stdout
        received = oshrun(*arguments, env=env).stdout
        self.assertIn("--host\0a:1\0", received)
        self.assertEqual(support.run("/bin/sh", "-c", printed, env=env).stdout, received)

    def test_odd_words_travel_as_one(self):
        path = stand_ins("mpirun", body='shift $(($# - 3)); exec "$@"')
        show = "import os, sys; print([os.environ['FI_A'], *sys.argv[1:]])"
        result = oshrun("-H", "a", sys.executable, "-c", show, *ODD_WORDS,
                        env={"PATH": path, "FI_A": "b, 'c'"})
        self.assertEqual(result.stdout, str(["b, 'c'", *ODD_WORDS]) + "\n")

    def test_the_status_is_the_launchers_or_a_timeouts(self):
        for body, seconds, status in ("exit 7", 10, 7), ("exec /bin/sleep 10", 0.2, 124):
            result = oshrun("-H", "a", "--timeout", seconds, "prog",
                            env={"PATH": stand_ins("mpirun", body=body)})
            self.assertEqual(result.returncode, status)


class LongLists(TestCase):
    def test_they_go_in_a_file_that_leaves_with_oshrun(self):
        names = [f"node{number:05}.cluster.example" for number in range(10000)]
        show = ('while read -r line; do echo "$line"; done '
                '<"$(for word; do case $word in */proc/*) echo "${word#*=}";; esac; done)"')
        for launcher, form in ("mpirun", "{} slots=1"), ("prterun", "{} slots=1"), ("srun", "{}"):
            temporary = pathlib.Path(tempfile.mkdtemp(dir=support.SCRATCH))
            result = oshrun("--hostfile", hostfile("\n".join(names)), "prog",
                            env={"PATH": stand_ins(launcher, body=show), "TMPDIR": str(temporary)})
            self.assertTrue(result.stdout.splitlines() == [*map(form.format, names)], result.stderr)
            self.assertEqual([*temporary.iterdir()], [])


if __name__ == "__main__":
    unittest.main()
