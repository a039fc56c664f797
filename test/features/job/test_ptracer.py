"""Which processes may trace a PE that has registered a region."""

import unittest

from job_support import FABRIC, TestCase, launch
from support import program

DIRECTLY = ["sh", "-c", 'exec "$0" $PPID']
THROUGH_A_SCRIPT = ["sh", "-c", '"$0" $PPID; exit $?']


class Ptracer(TestCase):
    def test_only_the_launchers_descendants_and_only_until_finalize(self):
        for start in DIRECTLY, THROUGH_A_SCRIPT:
            self.assert_succeeds(launch(*start, program("ptracer.c"), pes=3),
                                 ["nobody, launcher, nobody"] * 6)

    def test_nobody_if_the_pe_has_no_neighbour(self):
        self.assert_succeeds(launch(*DIRECTLY, program("ptracer.c"), env=FABRIC),
                             ["nobody, nobody, nobody"] * 4)


if __name__ == "__main__":
    unittest.main()
