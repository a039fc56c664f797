"""Interleaved rounds, and the options that every comparison has."""

import argparse
import pathlib
import sys
from typing import Sequence

from .contender import Contender
from .rows import Row


def parse_with_common_options(parser: argparse.ArgumentParser, budget: float) -> argparse.Namespace:
    parser.add_argument("--weft", required=True, type=pathlib.Path, metavar="PREFIX",
                        help="Weft's build tree or installation")
    parser.add_argument("--rows", default="*", metavar="PATTERN,...",
                        help="the rows to run, such as put*,get* (default: all)")
    parser.add_argument("--rounds", type=int, default=5,
                        help="how many times to run each row (default: %(default)s)")
    parser.add_argument("--budget", type=float, default=budget, metavar="SECONDS",
                        help="about how long to time a row in each round; a whole job's work "
                             "grows in proportion (default: %(default)s)")
    parser.add_argument("--limit", type=int, default=30, metavar="SECONDS",
                        help="when a row counts as hung (default: %(default)s)")
    parser.add_argument("--two-hosts", action="store_true",
                        help="put half of the PEs on each of two test hosts; needs root")
    options = parser.parse_args()
    for name in "rounds", "budget", "limit":
        if not getattr(options, name) > 0:
            parser.error(f"--{name} must be above zero")
    return options


def run_rounds(contenders: Sequence[Contender], chosen: Sequence[Row], rounds: int) -> None:
    """Contenders take turns, and a different one goes first in each round, so drift hits all."""
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        first = number % len(contenders)
        for pes in sorted({row.pes for row in chosen}):
            for contender in *contenders[first:], *contenders[:first]:
                contender.measure([row for row in chosen if row.pes == pes])
