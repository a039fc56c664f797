"""Jobs under the prterun of Open MPI 5, whose full path WEFT_TEST_PRTERUN gives."""

import os

import launchers

PRTERUN = os.environ.get("WEFT_TEST_PRTERUN")


class Prterun(launchers.OpenMpiTests, launchers.TestCase):
    launcher = PRTERUN
    direct = [PRTERUN, "--bind-to", "none", "-H", "hosta:2,hostb:2", "-np", 4]


if __name__ == "__main__":
    launchers.skip_unless(PRTERUN, "WEFT_TEST_PRTERUN does not name a prterun")
    launchers.main()
