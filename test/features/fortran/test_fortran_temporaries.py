"""Array sections and expressions as arguments, for which a Fortran compiler passes a temporary."""

import unittest

from job_support import FABRIC, MEMORY, TestCase, launch
from support import BUILD, SCRATCH, run, source_of

# Without batches, which hold copies, the network reads each source in place.
UNBATCHED = {**FABRIC, "SHMEM_AGGREGATE": "off"}
# Checking holds a put back, and watches its source until the quiet.
CHECKED = {"SHMEM_CHECK": "1"}


def build(name, *flags):
    output = SCRATCH / "".join([name, *flags, ".out"])
    result = run("oshfort", source_of(name), *flags, "-o", output)
    assert result.returncode == 0, result.stderr
    return output


@unittest.skipUnless((BUILD / "bin/oshfort").exists(), "Weft was configured without Fortran")
class Temporaries(TestCase):
    @classmethod
    def setUpClass(cls):
        # Optimisation changes where the temporaries lie.
        cls.plain = build("fortran_temporaries.f90")
        cls.optimised = build("fortran_temporaries.f90", "-O1")

    def check(self, program, scenarios, *environments):
        for scenario in scenarios:
            for env in environments:
                with self.subTest(scenario, env=env):
                    result = launch(program, scenario, env=env)
                    self.assertEqual((result.returncode, result.stdout), (0, "ok\n"), result.stderr)

    def test_a_get_reaches_a_section(self):
        self.check(self.plain, ["get_sections", "get_to_dummy"], MEMORY, FABRIC)
        self.check(self.optimised, ["get_sections"], FABRIC)

    def test_a_put_sends_a_section_or_an_expression(self):
        self.check(self.plain, ["put_sections"], FABRIC, CHECKED)
        self.check(self.optimised, ["put_expressions", "put_products", "put_scalars"],
                   UNBATCHED, CHECKED)

    def test_a_program_that_declares_nothing(self):
        self.assert_succeeds(launch(build("undeclared.f"), env=FABRIC), ["010" * 4, "020" * 4])

    def test_symmetric_buffers_do_not_make_the_call_wait(self):
        self.check(self.optimised, ["overlap"], FABRIC)

    def test_a_remote_section_is_named_as_the_cause(self):
        cause = "is not symmetric. If it is an array section .* expression.* temporary copy"
        for scenario, argument in (("remote_dest", "SHMEM_DOUBLE_PUT: dest"),
                                   ("remote_source", "SHMEM_DOUBLE_GET_NBI: source"),
                                   ("remote_word", "SHMEM_INT4_ADD: dest")):
            self.assert_fails(launch(self.optimised, scenario), rf"{argument} \w+ {cause}")


if __name__ == "__main__":
    unittest.main()
