"""Runs the commands of docs/tutorial.md. A comment after one says what it must print."""

import os
import re
import shlex
import shutil
import unittest

from support import SCRATCH, SOURCE, run

PAGE = (SOURCE / "docs/tutorial.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


class Tutorial(unittest.TestCase):
    def test_each_command(self):
        (SCRATCH / "examples").symlink_to(SOURCE / "examples")
        (SCRATCH / "ring.c").write_text(blocks("c"))
        for line in blocks("sh").splitlines():
            with self.subTest(line):
                outcome, _, text = line.partition("# ")[2].partition(": ")
                if "hosta" in line:
                    if os.geteuid() != 0 or not shutil.which("mpirun"):
                        self.skipTest("test hosts need root and mpirun")
                    line = f"{shlex.quote(str(SOURCE))}/test/hosts/on-hosts 2 {line}"
                result = run("timeout", 50, "sh", "-c", line, cwd=SCRATCH)
                if result.returncode == 77:
                    self.skipTest(result.stderr)
                self.assertEqual(result.returncode, outcome == "fails with", result.stderr)
                self.assertIn(text, result.stdout + result.stderr)
        self.assertIn("shmem_long_p", (SCRATCH / "ring.html").read_text())


if __name__ == "__main__":
    unittest.main()
