"""Choosing among launchers, and the words for those that cannot be installed with the tests."""

import os
import pathlib
import shutil
import signal
import subprocess
import unittest

from support import BUILD, SCRATCH, environment
from test_hosts import ALLOCATION, TestCase, stand_ins

HYDRA = "HYDRA build details:\n    Launchers available: ssh\nslurm"
INTEL = "Intel(R) MPI Library for Linux* OS, Version 2021.17"
FLUX = "commands:    \t\t0.70.0\nlibflux-core:\t\t0.70.0"
IN_FLUX = {"FLUX_URI": "local:///nowhere"}


class Choice(TestCase):
    def test_open_mpi_5_is_prterun(self):
        words = self.command("-H", "a", "--grace", 1,
                             PATH=stand_ins(mpirun="mpirun (Open MPI) 5.0.11"))
        self.assertNotIn("--mca", words)
        for name in "oob_tcp_keepalive_time", "prte_keepalive_time":
            self.assertIn(f"--prtemca {name} 10", " ".join(words))
        self.assertIn("--prtemca odls_base_max_threads 0", " ".join(words))

    def test_an_unknown_mpirun_is_passed_over(self):
        path = stand_ins(mpirun="PALS 1.2", mpiexec=HYDRA)
        self.assertEqual(self.command("-H", "a", PATH=path, TMPDIR=str(SCRATCH))[:2],
                         ["mpiexec", "-machinefile"])

    def test_intels_script_gives_way_to_its_hydra(self):
        words = self.command("-H", "a", PATH=stand_ins(mpirun=INTEL), TMPDIR=str(SCRATCH))
        self.assertEqual([words[0], *words[3:8]],
                         ["mpiexec.hydra", "-genv", "I_MPI_PIN", "off", "-n", "1"])

    def test_slurms_plugin(self):
        for listing, env, plugin in [("srun: none\\nsrun: pmi2", {}, "pmi2"),
                                     ("\\tpmi2\\n\\tpmix", {}, "pmix"),
                                     ("\\tpmi2\\n\\tpmix", {"SLURM_MPI_TYPE": "pmi2"}, "pmi2")]:
            path = stand_ins("srun", body=f'printf "{listing}"')
            self.assertEqual(self.command(PATH=path, **ALLOCATION, **env)[1], f"--mpi={plugin}")


class Flux(TestCase):
    path = stand_ins("mpirun", flux=FLUX, body="echo 3")

    def test_placement(self):
        for options, expected in [
                ("", "--nodes=3 --tasks-per-core=1 --setopt=cpu-affinity=on"),
                ("-np 5 --bind-to core --tag-output",
                 "--ntasks=5 --setopt=cpu-affinity=per-task --label-io"),
                ("-N 2", "--nodes=3 --tasks-per-node=2 --setopt=cpu-affinity=on"),
                ("-N 2 -np 3", "--ntasks=3 --nodes=2 --setopt=cpu-affinity=on"),
                ("-H a:2,b:2",
                 "--nodes=2 --tasks-per-node=2 --requires=host:a,b --setopt=cpu-affinity=on")]:
            self.assertRegex(" ".join(self.command(*options.split(), **IN_FLUX)),
                             rf"^flux run --job-name=oshrun-\w+ \S+ \S+ {expected} /bin/sh ")

    def test_what_flux_cannot_do(self):
        for options, cause in [("-H a:2,b", "a would have 2 PEs and b would have 1"),
                               ("--bind-to numa", "cannot bind PEs to NUMA nodes")]:
            self.assert_error(self.dry_run(*options.split(), PATH=self.path, **IN_FLUX), cause)

    def test_the_job_is_cancelled_and_not_left_behind(self):
        fifo = SCRATCH / "cancelled"
        os.mkfifo(fifo)
        path = stand_ins(flux=FLUX, body=(
            f'case $1 in run) echo ready; read -r words <{fifo}; echo "$words";; '
            f'jobs) echo f42;; *) echo "$*" >{fifo};; esac'))
        pathlib.Path(path, "xargs").symlink_to(shutil.which("xargs"))
        with subprocess.Popen([BUILD / "bin" / "oshrun", "-H", "a", "prog"], text=True,
                              env=environment(PATH=path), stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as job:
            self.assertEqual(job.stdout.readline(), "ready\n")
            job.send_signal(signal.SIGTERM)
            self.assertEqual((job.communicate(timeout=60)[0], job.returncode),
                             ("cancel f42\n", 143))


if __name__ == "__main__":
    unittest.main()
