"""Runs Weft's lock-free code under C++'s weak memory model, and weakens each ordering in turn.

A site is one atomic operation, fence or system call in the source. The scenarios must pass as the
code stands, must reach every site, and must fail if any one site is weakened by one step.
"""

import collections
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import unittest

HERE = pathlib.Path(__file__).resolve().parent
SOURCE = HERE.parents[1] / "src"

# Each file, with what the names of its checked functions contain.
PARTS = {
    "base/biased_lock.cpp": "",
    "base/biased_lock.hpp": "",
    "base/doorbell.cpp": "",
    "base/doorbell.hpp": "",
    "base/waiting.cpp": "SpinLock",
    "base/waiting.hpp": "SpinLock",
    "node/express.hpp": "",
    "node/inbox.hpp": "",
    "node/peer_set.hpp": "",
}

WEAKER_THAN_SEQ_CST = {"load": "acquire", "store": "release", "update": "acq_rel",
                       "fence": "acq_rel", "barrier": "relaxed"}

# The mangled names that a site calls. A constructor of Atomic is no site.
OPERATION = re.compile(r"_ZNK?11weak_memory6AtomicI(?!.*EC[12]E)|_ZSt\d+checked_\w+_fence"
                       r"|syscall|sched_setaffinity")

# Relacy switches stacks with longjmp, which a fortified build refuses.
COMPILE = ["g++", "-std=c++20", "-fno-pie", "-U_FORTIFY_SOURCE"]
# Without optimisation a site is one call. Unused functions are kept, so that their sites are found.
INSTRUMENT = ["-O0", "-g1", "-fkeep-inline-functions", "-ffunction-sections", "-fdata-sections",
              "-fsanitize=thread", f"-I{SOURCE}", f"-fdebug-prefix-map={SOURCE}=/src"]

Site = collections.namedtuple("Site", "address line operation order")


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True,
                          timeout=600).stdout


def has_relacy():
    return shutil.which("g++") and subprocess.run(
        ["g++", "-E", "-xc++", "-"], input=b"#include <relacy/defs.hpp>",
        capture_output=True).returncode == 0


def weaker_orders(site):
    return {"relaxed": [], "consume": ["relaxed"], "acquire": ["relaxed"], "release": ["relaxed"],
            "acq_rel": ["acquire", "release"],
            "seq_cst": [WEAKER_THAN_SEQ_CST[site.operation]]}[site.order]


def checked_line(path, number, function):
    """Returns "file:number" for a line of the lock-free parts, and None for any other."""
    part = path.removeprefix("/src/")
    return f"{part}:{number}" if part in PARTS and PARTS[part] in function else None


def lines_of_sites(assembly):
    """Yields the line of each site that the compiler has emitted, whether it runs or not."""
    files, function, place = {}, "", ("", "")
    for text in assembly.splitlines():
        if match := re.match(r'\t\.file (\d+) "(.*)"', text):
            files[match[1]] = match[2]
        elif match := re.match(r"\t\.loc (\d+) (\d+)", text):
            place = files[match[1]], match[2]
        elif match := re.match(r"(\w+):", text):
            function = match[1]
        elif (match := re.match(r"\t(?:call|bl)\t(\w+)", text)) and OPERATION.match(match[1]):
            if line := checked_line(*place, function):
                yield line


class Checker:
    def __init__(self, folder):
        self.program = folder / "checker"
        self.assembly = folder / "scenarios.s"
        output_of(*COMPILE, *INSTRUMENT, "-S", HERE / "scenarios.cpp", "-o", self.assembly)
        wrapped = re.findall(r"__wrap_(\w+)\(", (HERE / "system.cpp").read_text())
        # The checker and the system's libraries must not call an instrumented copy of an inline
        # function. So the checker's copies come first, and the program exports none.
        exports = folder / "exports"
        exports.write_text("{ local: *; };")
        output_of(*COMPILE, "-Og", HERE / "checker.cpp", HERE / "system.cpp", self.assembly,
                  "-o", self.program, "-no-pie", "-Wl,--gc-sections", "-lfmt",
                  f"-Wl,--version-script={exports}", *(f"-Wl,--wrap={name}" for name in wrapped))

    def run(self, *arguments):
        return subprocess.run([self.program, *arguments], stdout=subprocess.PIPE, text=True,
                              timeout=600)

    def places_of(self, addresses):
        """Gives the file, line and function of the call that returns to each address."""
        lines = output_of("addr2line", "-fe", self.program, "0",
                          *(hex(address - 1) for address in addresses)).splitlines()[2:]
        return {address: (*place.split(" (")[0].rsplit(":", 1), function)
                for address, function, place in zip(addresses, lines[::2], lines[1::2])}

    def with_lines(self, history):
        site = r"call, site\(([1-9]\d*)\)"
        places = self.places_of({int(address) for address in re.findall(site, history)})
        return re.sub(site, lambda match: "{}:{}".format(*places[int(match[1])]), history)

    def scenarios_by_site(self, listing):
        rows = [(int(address, 16), scenario, operation, order)
                for scenario, address, operation, order
                in re.findall(r"^reached (\S+) (0x\w+) (\w+) (\w+)$", listing, re.MULTILINE)]
        places = self.places_of({row[0] for row in rows})
        scenarios = collections.defaultdict(list)
        for address, scenario, operation, order in rows:
            if line := checked_line(*places[address]):
                scenarios[Site(address, line, operation, order)].append(scenario)
        return scenarios


class Orderings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.checker = Checker(pathlib.Path(folder.name))
        result = cls.checker.run()
        if result.returncode != 0:
            history = re.sub(r"(?m)^reached .*\n", "", result.stdout)
            raise AssertionError(f"the code fails as it stands, with status {result.returncode}:\n"
                                 + cls.checker.with_lines(history))
        cls.scenarios = cls.checker.scenarios_by_site(result.stdout)

    def test_the_scenarios_reach_every_site(self):
        written = list(lines_of_sites(self.checker.assembly.read_text()))
        self.assertEqual({line.split(":")[0] for line in written}, set(PARTS))
        reached = {site.address: site.line for site in self.scenarios}
        self.assertCountEqual(written, reached.values())

    def test_weakening_any_one_site_fails_a_scenario(self):
        for site in sorted(self.scenarios, key=lambda site: site.line):
            for order in weaker_orders(site):
                change = f"{site.line}: {site.operation} from {site.order} to {order}"
                with self.subTest(change):
                    print(f"{change}: {self.first_failure(site, order)}", flush=True)

    def first_failure(self, site, order):
        for scenario in self.scenarios[site]:
            result = self.checker.run(scenario, hex(site.address), order)
            if result.returncode != 0:
                self.assertEqual(result.returncode, 1, "the checker itself has failed")
                return ", ".join(result.stdout.splitlines()[:2])
        self.fail("no scenario needs this ordering: add one that does, or weaken the ordering")


if __name__ == "__main__":
    if not has_relacy():
        print("g++ or Relacy is missing; install g++ and relacy-dev")
        sys.exit(77)
    unittest.main()
