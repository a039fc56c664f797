"""Runs the random programs and the litmus tests on broken libraries. `make mutants` calls this."""

import os
import pathlib
import re
import subprocess
import sys

BUILD = pathlib.Path(os.environ["WEFT_BUILD"])
SOURCE = pathlib.Path(os.environ["WEFT_SOURCE"])
SUITES = "RandomProgram", "Litmus"

# What is broken, the job configuration that must notice, the file, and a text and its replacement.
MUTANTS = [
    ("fence: lets a batch pass a put", "efa+batched-3", "rma/flow.cpp",
     "fenced = begun;", "fenced = {begun.batches, 0};"),
    ("fence: lets a put pass a batch", "efa+batched-3", "rma/flow.cpp",
     "fenced = begun;", "fenced = {0, begun.rma};"),
    ("fence: lets a put pass a put", "cxi+unbatched-3", "rma/flow.cpp",
     " && has_reached(next_rma->follows)", ""),
    ("signal: does not follow its data", "cxi+unbatched-3", "rma/channel.cpp",
     "Outbox::haste | Outbox::earlier_rma", "Outbox::haste"),
    ("quiet: does not wait for batches", "tcp-3", "rma/outbox.cpp",
     "includes_batches ? flow->begun.batches : 0", "0"),
    ("quiet: does not wait for RMA", "cxi+unbatched-3", "rma/outbox.cpp",
     " : 0, flow->begun.rma}});", " : 0, 0}});"),
    ("acknowledgement: covers batches not yet applied", "efa+batched-3", "fabric/stream.cpp",
     "acknowledged_ = header.applied;", "acknowledged_ = sent_;"),
    ("acknowledgement: is never sent without data", "tcp+reliable-3", "fabric/network.cpp",
     "  owing_.push_back(&stream);\n", ""),
    ("stream: applies batches as they arrive", "efa+batched-3", "fabric/stream.cpp",
     "ahead > 0) {", "false) {"),
    ("host: a partner applies all to itself", "hosts-8", "rma/outbox.cpp",
     "return {&flow, seat.target};", "return {&flow, Target::receiver};"),
    ("host: its batch passes one to a PE", "cxi+mixed-8", "rma/flow.cpp",
     "predecessors > 0 || ", ""),
    ("translation: a neighbour's globals are a word off", "memory-3", "memory/pe_memory.cpp",
     "globals.file_offsets[segment];", "globals.file_offsets[segment] + 8;"),
    ("translation: a remote address loses a bit", "tcp+unbatched-3", "fabric/ofi/directory.cpp",
     "region.address + location.offset,", "region.address + (location.offset & ~0x40000),"),
    ("translation: a team's block is a word off", "memory-3", "runtime/team_heap.cpp",
     "block.starts[pe] = *share.start;", "block.starts[pe] = *share.start + 8;"),
]


def build(name, text):
    """Builds a library in which src/NAME has this text."""
    folder = name.split("/")[0]
    unit = (BUILD / f"unity/src/{folder}.cpp").read_text()
    (BUILD / "test/mutants").mkdir(exist_ok=True)
    (BUILD / "test/mutants/mutant.cpp").write_text(unit.replace(f'#include "src/{name}"', text))
    subprocess.run([os.environ["MAKE"], "-sC", BUILD, "test/mutants/libweft.la",
                    f"MUTATED={folder}"], check=True, stdout=subprocess.DEVNULL)


def verdict(configuration, suite):
    """How the job failed, or nothing if it passed."""
    result = subprocess.run(
        [SOURCE / "test/job/launch.sh", configuration, f"--gtest_filter={suite}.*"],
        env={**os.environ, "WEFT_TEST_TIMEOUT": "20",
             "WEFT_TEST_PRELOAD": str(BUILD / "test/mutants/.libs/libweft.so")},
        capture_output=True, text=True, timeout=60)
    failed = re.search(r"FAILED (\S+)", result.stderr)
    if result.returncode == 0:
        return ""
    return failed[1] if failed else f"{suite} {'hangs' if result.returncode == 124 else 'dies'}"


def main():
    build("rma/flow.cpp", (SOURCE / "src/rma/flow.cpp").read_text())
    for configuration in sorted({mutant[1] for mutant in MUTANTS}):
        for suite in SUITES:
            if failure := verdict(configuration, suite):
                sys.exit(f"with nothing broken, {configuration} fails: {failure}")

    missed = 0
    for fault, configuration, name, right, wrong in MUTANTS:
        text = (SOURCE / "src" / name).read_text()
        if text.count(right) != 1:
            sys.exit(f"src/{name} no longer has just one {right!r}")
        build(name, text.replace(right, wrong))
        failures = list(filter(None, (verdict(configuration, suite) for suite in SUITES)))
        print(f"{fault}, on {configuration}: {', '.join(failures) or 'MISSED'}", flush=True)
        missed += not failures
    print(f"{len(MUTANTS) - missed} caught, {missed} missed")
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
