"""Jobs under a real Slurm, whose nodes are the test hosts."""

import os
import shutil

import launchers
from launchers import TWO_EACH, ring

ALLOCATE = ["salloc", "--quiet", "--nodes=2", "--ntasks-per-node=2"]


class Slurm(launchers.LauncherTests, launchers.TestCase):
    launcher = "srun"
    direct = ["srun", "--mpi=pmix", "--nodes=2", "--ntasks=4"]

    def test_an_allocation_needs_no_option(self):
        self.assert_ring(ring(*ALLOCATE, "oshrun"), TWO_EACH)

    def test_fewer_and_more_pes_than_an_allocation_has_cpus(self):
        for each in 1, 3:
            with self.subTest(each):
                self.assert_ring(ring(*ALLOCATE, "oshrun", "--ppn", each),
                                 ["hosta"] * each + ["hostb"] * each)

    def test_srun_without_pmix_is_refused(self):
        for plugin in "none", "pmi2":
            with self.subTest(plugin):
                self.assert_refused(ring("srun", f"--mpi={plugin}", "--ntasks=2"),
                                    "started by srun without PMIx.*srun --mpi=pmix")


if __name__ == "__main__":
    path = f"{os.environ['PATH']}:/usr/sbin"
    launchers.skip_unless(
        all(shutil.which(name, path=path) for name in ("munged", "slurmctld", "slurmd", "srun")),
        "Slurm (munge, slurmctld, slurmd and slurm-client) is not installed")
    launchers.main(launchers.HERE / "with-slurm")
