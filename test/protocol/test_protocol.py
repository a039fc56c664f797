"""Checks every interleaving of the models in this folder, and that each needs all its parts."""

import pathlib
import shutil
import subprocess
import sys
import tempfile
import unittest

HERE = pathlib.Path(__file__).resolve().parent

# In each, the second text takes the place of the first.
FAULTS = {
    "batches.pml": {
        "an answer stands for the results of earlier batches": (" && !expects[finished]", ""),
        "an answer sends no waiting batch": ("  fi;\n  send_if_due()\n", "  fi\n"),
        "a batch is applied as it comes": ("is_early[number] = true", "apply(number)"),
        "no receipt is owed": ("else -> is_owed = true", "else"),
        "the sender oversteps the window": ("-> WINDOW :", "-> WINDOW + 1 :"),
    },
    "wake_up.pml": {
        "no last look before sleeping": (":: has_work -> is_dormant", ":: false -> is_dormant"),
        "a receipt wakes nobody": ("found -> has_work = true; note_work()",
                                   "found -> has_work = true"),
        "the descriptor is not watched": ("watches = true;", ""),
    },
}


def search(model):
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "model.pml").write_text(model)
        return subprocess.run(["spin", "-search", "-O0", "-m1000000", "model.pml"], cwd=folder,
                              capture_output=True, text=True, timeout=120).stdout


class Protocol(unittest.TestCase):
    def test_no_interleaving_goes_wrong(self):
        for name in FAULTS:
            with self.subTest(name):
                report = search((HERE / name).read_text())
                print(report)
                self.assertIn("errors: 0", report)
                self.assertNotRegex(report, "Search not completed|depth too small")

    def test_each_fault_is_found(self):
        for name, faults in FAULTS.items():
            model = (HERE / name).read_text()
            for fault, (right, wrong) in faults.items():
                with self.subTest(fault):
                    self.assertEqual(model.count(right), 1)
                    self.assertRegex(search(model.replace(right, wrong)),
                                     r"pan:1: (assertion violated|invalid end state)")


if __name__ == "__main__":
    if not shutil.which("spin"):
        print("skipped, because spin is not installed")
        sys.exit(77)
    unittest.main()
