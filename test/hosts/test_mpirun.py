"""Jobs under the system's mpirun, which is Open MPI's."""

import shutil

import launchers


class Mpirun(launchers.LauncherTests, launchers.TestCase):
    launcher = "mpirun"
    direct = ["mpirun", "--bind-to", "none", "-H", "hosta:2,hostb:2", "-np", 4]

    def test_more_pes_than_slots(self):
        result = launchers.ring(*self.oshrun("hosta,hostb"), "-np", 6, "--bind-to", "core")
        self.assert_ring(result, ["hosta"] * 3 + ["hostb"] * 3)


if __name__ == "__main__":
    launchers.skip_unless(shutil.which("mpirun"), "mpirun (openmpi-bin) is not installed")
    launchers.main()
