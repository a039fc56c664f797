"""Cray's teams: what the job suite cannot try, which is C, Fortran and mistakes."""

import unittest

from job_support import TestCase, launch
from support import BUILD, SCRATCH, program, run, source_of

MISTAKES = {
    "null_query": "shmemx_team_my_pe: team is SHMEM_TEAM_NULL",
    "null_translation": "shmemx_team_translate_pe: team2 is SHMEM_TEAM_NULL",
    "null_parent": "shmemx_team_split_2d: parent_team is SHMEM_TEAM_NULL",
    "null_result": "yaxis_team is a null pointer",
    "long_triplet": "parent_team has no 2 distinct PEs from PE 1 on with stride 1",
    "negative_range": "xrange is -1",
    "large_grid": "a grid of 3 by 1 needs more than the 2 PEs of parent_team",
    "overflowing_grid": "a grid of 1073741824 by 1073741824 by 16 needs more",
    "negative_count": "shmemx_team_int_sum_to_all: nreduce is -1",
}


def subject():
    return program("cray_teams.c", "-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror")


class CrayTeams(TestCase):
    def test_a_split_by_color_takes_crays_arguments_or_wefts(self):
        self.assert_succeeds(launch(subject(), "both_splits_by_color"))

    def test_mistakes_end_the_job_with_their_cause(self):
        for scenario, message in MISTAKES.items():
            with self.subTest(scenario):
                self.assert_fails(launch(subject(), scenario), message)

    @unittest.skipUnless((BUILD / "bin/oshfort").exists(), "Weft was configured without Fortran")
    def test_fortran(self):
        built = run("oshfort", source_of("cray_teams.f"), "-o", SCRATCH / "teams")
        self.assertEqual((built.returncode, built.stderr), (0, ""))
        self.assert_succeeds(launch(SCRATCH / "teams", pes=3), ["0 1 2 2", "2 0 2 2"])


if __name__ == "__main__":
    unittest.main()
