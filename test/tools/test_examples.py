"""The examples compile and run as their opening comments say."""

import unittest

from support import SOURCE, program, run

HELLO = str(SOURCE / "examples" / "hello.c")
HEAT = str(SOURCE / "examples" / "heat.c")
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror")


class Examples(unittest.TestCase):
    def launch(self, *arguments):
        result = run("oshrun", "--timeout", 50, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.splitlines()

    def test_hello_greets_from_every_pe(self):
        lines = self.launch("-np", 4, program(HELLO, *STRICT))
        self.assertCountEqual(lines, [f"Hello from PE {pe} of 4" for pe in range(4)])

    def test_heat_finds_the_exact_solution(self):
        heat = program(HEAT, "-O2", "-lm", *STRICT)
        for pes, hosts in (1, 1), (3, 1), (4, 1), (4, 2):
            with self.subTest(pes=pes, hosts=hosts):
                lines = self.launch("-np", pes, "--virtual-hosts", hosts, heat)
                self.assertIn(f"{32 * pes} x 128 cells", lines[0])
                self.assertEqual(lines[-1], "Every cell matches the exact solution.")


if __name__ == "__main__":
    unittest.main()
