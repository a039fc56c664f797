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
    "stream.pml": {
        "an acknowledgement stands for an earlier reply": (" && !awaits_reply[retired]", ""),
        "an acknowledgement sends no waiting batch": ("  od;\n  advance()\n", "  od\n"),
        "a batch is applied as it comes": ("is_early[number] = true", "apply(number)"),
        "a context's batch draws no acknowledgement": (" || is_owned[number]", ""),
        "messages never draw one": (" || applied % WINDOW == 0", ""),
        "the sender oversteps the window": ("acknowledged < WINDOW", "acknowledged <= WINDOW"),
    },
    "datagrams.pml": {
        "a datagram is never sent again": ("has_timer[sent] = true", "skip"),
        "a copy is applied too": ("!is_kept[number] -> debt = RELIABLE",
                                  "!is_kept[number] -> apply(number, route)"),
        "a reply is not kept": ("is_kept[number] = route == DATAGRAM", "skip"),
        "too many are in flight for the replies kept": ("sent - finished < WINDOW", "true"),
        "a datagram displaces its early reliable copy": (
            "(route > early[number] -> route : early[number])", "route"),
        "a reliable batch is answered by a datagram": ("debt = (route > debt -> route : debt)",
                                                       "debt = DATAGRAM"),
    },
    "flow.pml": {
        "a batch passes RMA": ("[batches_begun - 1] = fenced_rma", "[batches_begun - 1] = 0"),
        "RMA passes a batch": ("[rma_begun] = fenced_batches", "[rma_begun] = 0"),
        "RMA passes RMA": ("[rma_begun] = fenced_rma", "[rma_begun] = 0"),
        "a batch that RMA follows goes on filling": (":: fenced_batches == batches_begun",
                                                     ":: false"),
    },
    "credit.pml": {
        "a waiting PE extends no credit": ("!(condition) && arrived", "false && arrived"),
        "a sender needs no credit": ("wait_until(sent[me] < allowed[me]); ", ""),
        "a barrier needs the messages' credit": (
            "  stream[1 - me] ! BARRIER;",
            "  wait_until(sent[me] < allowed[me]); stream[1 - me] ! BARRIER;"),
    },
    "wake_up.pml": {
        "no last look before sleeping": (":: has_work -> is_dormant", ":: false -> is_dormant"),
        "an owed acknowledgement wakes nobody": ("found -> has_work = true; note_work()",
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
