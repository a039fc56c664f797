"""MPICH's launcher, Hydra, offers no PMIx. WEFT_TEST_HYDRA gives its path, if PATH lacks it."""

import os
import shutil

import launchers

HYDRA = os.environ.get("WEFT_TEST_HYDRA") or shutil.which("mpiexec.hydra")


class Hydra(launchers.TestCase):
    def test_init_fails_with_advice(self):
        self.assert_refused(launchers.ring(HYDRA, "-np", 2), "MPICH's Hydra.*use oshrun")

    def test_oshrun_hands_it_no_job(self):
        self.assert_refused(launchers.ring("oshrun", "--launcher", HYDRA, "-H", "hosta,hostb"),
                            "is not Open MPI's mpirun.*HYDRA.*--launcher")


if __name__ == "__main__":
    launchers.skip_unless(HYDRA, "mpiexec.hydra is not installed, and WEFT_TEST_HYDRA is unset")
    launchers.main()
