"""Jobs under the system's mpirun, which is Open MPI's."""

import shutil

import launchers


class Mpirun(launchers.OpenMpiTests, launchers.TestCase):
    launcher = "mpirun"
    direct = ["mpirun", "--bind-to", "none", "-H", "hosta:2,hostb:2", "-np", 4]


if __name__ == "__main__":
    launchers.skip_unless(shutil.which("mpirun"), "mpirun (openmpi-bin) is not installed")
    launchers.main()
