"""Where oshrun finds its hosts when the command line names none, and hostfiles as sites write them.

The variables and formats are those of each batch system's manual.
"""

import os
import pathlib
import shutil
import tempfile
import unittest

import support
from test_hosts import ALLOCATION, TestCase, hostfile, stand_ins

GRID_ENGINE = "a 4 all.q@a UNDEFINED\nb 1 all.q@b 0,0:0,1\nb 1 long.q@b <NULL>\n"
FOR_EACH_SLOT = "a\na\na\na\nb\nb\n"


class SiteTestCase(TestCase):
    def shares(self, *options, **env):
        words = self.command("--launcher", "mpirun", *options, **env)
        return words[words.index("--host") + 1]

    def assert_stays_here(self, *options, **env):
        self.assertEqual(self.command(*options, **env)[1:3], ["--host", "localhost:1"])


class BatchSystems(SiteTestCase):
    def each_system(self):
        """Each gives a four cores and b two."""
        yield {"PE_HOSTFILE": str(hostfile(GRID_ENGINE))}
        yield {"PBS_NODEFILE": str(hostfile(FOR_EACH_SLOT)), "PBS_NUM_PPN": "4"}
        yield {"LSB_DJOB_HOSTFILE": str(hostfile(FOR_EACH_SLOT))}
        yield {"LSB_MCPU_HOSTS": "a 4 b 2 "}
        yield {"LSB_HOSTS": "a a a a b b"}

    def test_the_job_takes_the_allocation(self):
        for env in self.each_system():
            with self.subTest(env):
                self.assertEqual(self.shares(**env), "a:4,b:2")
                self.assertEqual(self.shares("-np", 5, **env), "a:4,b:1")
                self.assertEqual(self.shares("--ppn", 1, **env), "a:1,b:1")
                self.assertEqual(self.shares("--cores-per-pe", 2, **env), "a:2,b:1")
                self.assertEqual(self.shares("--cores-per-pe", 3, **env), "a:1")
                self.assertEqual(self.shares("-H", "b:3", **env), "b:3")

    def test_pbs_professional_counts_processes_and_not_cores(self):
        self.assertEqual(
            self.shares("--cores-per-pe", 2, PBS_NODEFILE=str(hostfile(FOR_EACH_SLOT))), "a:4,b:2")

    def flux(self, answer):
        return {"FLUX_URI": "local:///absent",
                "PATH": f"{self.path}:{stand_ins(body=answer, flux='libflux-core: 0.70.0')}"}

    def test_flux_inside_another_systems_job(self):
        words = self.command("--ppn", 2, LSB_HOSTS="x y", **self.flux("echo 3"))
        self.assertEqual(words[:2], ["flux", "run"])
        self.assertIn("--nodes=3", words)

    def test_cores_per_pe_under_flux(self):
        env = self.flux("echo 3")
        self.assertIn("--nodes=3 --ntasks=6 --cores-per-task=4",
                      " ".join(self.command("--ppn", 2, "--cores-per-pe", 4, **env)))
        self.assert_error(self.dry_run("--cores-per-pe", 4, **env), "needs -np or --ppn")

    def test_a_task_of_flux_keeps_to_its_host(self):
        self.assert_stays_here(FLUX_JOB_ID="f1", LSB_HOSTS="x y", **self.flux("echo 3"))

    def test_an_allocation_of_one_host_needs_no_launcher(self):
        self.assert_stays_here(LSB_MCPU_HOSTS="a.site.example 4", PATH=stand_ins())

    def test_slurm_overrides_the_variables_of_its_pbs_wrappers(self):
        words = self.command(PBS_NODEFILE="/absent", PATH=stand_ins("srun"), **ALLOCATION)
        self.assertEqual(words[0], "srun")

    def test_a_bad_allocation_is_an_error(self):
        for env, cause in [
                ({"PBS_NODEFILE": "/absent"}, "PBS job, from PBS_NODEFILE: .*No such file"),
                ({"PE_HOSTFILE": "/dev/null"}, "Grid Engine job.*names no host"),
                ({"LSB_MCPU_HOSTS": "a 2 b"}, "LSB_MCPU_HOSTS: 'b' has no count"),
                ({"LSB_MCPU_HOSTS": "a 2 b x"}, "LSB_MCPU_HOSTS: .*not 'x'")]:
            with self.subTest(env):
                self.assert_error(self.dry_run(**env), cause)
                self.assertEqual(self.shares("-H", "c", **env), "c:1")
        self.assert_error(self.dry_run("--cores-per-pe", 2, LSB_HOSTS="a b"),
                          "no host has the 2 cores")
        self.assert_error(self.dry_run(**self.flux("echo no broker >&2")), "FLUX_URI.*no broker")


class DefaultHostfile(SiteTestCase):
    def setUp(self):
        self.prefix = pathlib.Path(tempfile.mkdtemp(dir=support.SCRATCH))
        shutil.move(stand_ins("mpirun", "srun"), self.prefix / "bin")
        self.env = {"PATH": str(self.prefix / "bin"), "HOME": str(self.prefix)}

    def write(self, name, text):
        path = self.prefix / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return str(path)

    def test_each_source_overrides_the_one_before(self):
        self.write("etc/openmpi-default-hostfile", "a slots=2\nb\n")
        self.assertEqual(self.shares(**self.env), "a:2,b:1")
        self.write("etc/prte-default-hostfile", "c\n")
        self.assertEqual(self.shares(**self.env), "c:1")
        for host, name in ("d", "etc/openmpi-mca-params.conf"), ("e", ".openmpi/mca-params.conf"):
            self.write(name, f"orte_default_hostfile = {self.write(host, host)}\r\n"
                       "# orte_default_hostfile = /absent\n")
            self.assertEqual(self.shares(**self.env), f"{host}:1")
        for variable in "OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile":
            self.assertEqual(self.shares(**{variable: self.write("f", "f")}, **self.env), "f:1")
        self.assertEqual(self.shares(LSB_HOSTS="g h", **self.env), "g:1,h:1")

    def test_when_it_does_not_apply(self):
        for text in "# Only comments\n", "localhost slots=4\n":
            self.write("etc/openmpi-default-hostfile", text)
            self.assert_stays_here(**self.env)
        self.write("etc/openmpi-default-hostfile", "a\nb\n")
        self.assert_stays_here(OMPI_MCA_orte_default_hostfile="none", **self.env)
        self.assert_stays_here(LSB_HOSTS="c c", **self.env)
        self.assertNotIn("nodelist", " ".join(self.command("--launcher", "srun", **self.env)))

    def test_a_bad_one_is_named(self):
        path = self.write("etc/openmpi-default-hostfile", "a\nb slots=x\n")
        self.assert_error(self.dry_run(**self.env), f"default hostfile: {path}:2: ")


class Forms(SiteTestCase):
    def test_counts(self):
        for text in [GRID_ENGINE, "a 4\nb\t2\r\n", "a:4 ifhn=a-ib0\nb:2 IFHN = fd00::2",
                     "a cpu=4\nb count=2 slots-max=2", "a 4 all.q UNDEFINED\nb 2 all.q@b"]:
            with self.subTest(text):
                self.assertEqual(self.shares("--hostfile", hostfile(text)), "a:4,b:2")

    def test_ranges(self):
        for text, shares in [
                ("n[1-2]", "n1:1,n2:1"), ("n[09-10, 7]-ib:2", "n09-ib:2,n10-ib:2,n7-ib:2"),
                ("r[1-2]n[9-10] slots=3", "r1n9:3,r1n10:3,r2n9:3,r2n10:3"),
                ("10.0.0.[1,3] 2", "10.0.0.1:2,10.0.0.3:2")]:
            with self.subTest(text):
                self.assertEqual(self.shares("--hostfile", hostfile(text)), shares)
                self.assertEqual(self.shares("-H", f"z,{text}"), f"z:1,{shares}")

    def test_users(self):
        for text in "ann.lee@a:2", "a:2 user=ann.lee", "a slots=2 username=ann.lee":
            self.assertEqual(self.shares("--hostfile", hostfile(text)), "ann.lee@a:2")
        self.assert_error(self.dry_run("-H", "ann.lee@fd00::1"), "'ann.lee'.*ssh/config")

    def test_ipv6_addresses_reach_mpirun_in_a_file(self):
        for text, line in [
                ("fd00::1:2", "fd00::1:2 slots=1"), ("[fd00::1]:2", "fd00::1 slots=2"),
                ("me@fd00::1 2", "me@fd00::1 slots=2"), ("fd00:: slots=2", "fd00:: slots=2")]:
            with self.subTest(text):
                words = self.command("--hostfile", hostfile(text), TMPDIR=str(support.SCRATCH))
                written = pathlib.Path(words[words.index("--hostfile") + 1])
                self.assertEqual(written.read_text(), f"{line}\n")

    def test_users_and_addresses_under_hydra(self):
        env = {"PATH": stand_ins(mpirun="HYDRA build details:"), "TMPDIR": str(support.SCRATCH)}
        words = self.command("-H", "me@a:2,b", **env)
        written = pathlib.Path(words[words.index("-machinefile") + 1])
        self.assertEqual(written.read_text(), "a:2 user=me\nb:1\n")
        self.assert_error(self.dry_run("-H", "fd00::1", **env), "Hydra takes no IPv6 address")

    def test_the_ipv6_loopback_is_this_machine(self):
        self.assert_stays_here("-H", "::1")

    def test_a_bad_line_is_named(self):
        for line, cause in [
                ("n[2-1]", "'2-1' is not a number or a rising"), ("n[a-b]", "'a-b' is not"),
                ("n[1-2", "has no '\\]'"), ("n[]", "holds no number"), ("n1]", "not a host name"),
                ("n[0-2147483647]", "more than 262144 names"), ("n[1-999]x[1-999]", "more than"),
                ("-o@a", "'-o' is not a user name"), ("a user=$(x)", "not a user name"),
                ("me@z", "z is named again with another user"), ("me@", "'' is not a host"),
                ("me@a user=you", "given twice"), ("a 2 3", "given twice"), ("a 0", "not '0'"),
                ("a 2 b 2", "not 'b'"), ("fd00::g", "not ':g'"), ("a:2 binding=x", "'binding=x'")]:
            with self.subTest(line):
                path = hostfile(f"z\n{line}\n")
                self.assert_error(self.dry_run("--hostfile", path), f"{path}:2: .*{cause}")


class Accounts(unittest.TestCase):
    @unittest.skipUnless(os.geteuid() == 0, "only root can take another user id")
    def test_a_user_with_no_passwd_entry_and_no_home(self):
        # The capability only lets that user read a build that lies in root's folders.
        stranger = ["setpriv", "--reuid=54321", "--regid=54321", "--clear-groups",
                    "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search",
                    "env", "-u", "HOME"]
        if support.run(*stranger, "true").returncode != 0:
            self.skipTest("setpriv cannot keep a capability here")
        result = support.run(*stranger, "oshrun", "-np", 2, "--virtual-hosts", 2, "sh", "-c",
                             'echo "${HOME-no home}"; exec "$0"', support.program("ring.c"))
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual((result.stdout.count("no home"), result.stdout.count("follows")), (2, 2))


if __name__ == "__main__":
    unittest.main()
