"""Writes everything that is made from the API tables into a build tree."""

import argparse
import pathlib

from generator import fortran, module
from generator.entry_points import entry_points
from generator.exports import version_script
from generator.headers import headers
from generator.manual import manual
from tables import CHAPTERS, FAMILIES


def outputs() -> dict[str, str]:
    """The text of each generated file, by its path in the build tree."""
    return {
        **{f"include/{name}": text for name, text in headers(FAMILIES).items()},
        **{f"src/api/generated/{chapter}.cpp": entry_points(families)
           for chapter, families in CHAPTERS.items()},
        **{f"include/{name}": text for name, text in fortran.headers(FAMILIES).items()},
        "src/api/generated/fortran.cpp": fortran.entry_points(FAMILIES),
        "include/weft/shmem.f90": module.source(FAMILIES),
        "src/api/generated/fortran_module.cpp": module.entry_points(FAMILIES),
        "src/api/generated/exports.map": version_script(FAMILIES),
        **{f"man/man3/{name}": text for name, text in manual(FAMILIES).items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path, help="the top of the build tree")
    build = parser.parse_args().build
    for name, text in outputs().items():
        path = build / name
        # An unchanged file keeps its date, so that editing prose recompiles nothing.
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    main()
