"""The command behind `make bench`."""

import argparse
import dataclasses
import pathlib
import shlex
import sys
from typing import Sequence

from . import installation, isolation, plot, report, rows, sweep
from .contender import Contender
from .rounds import parse_with_common_options, run_rounds


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form NAME=VALUE")
    return name, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description="Times Weft against other OpenSHMEM installations.",
        epilog="Rows: " + ", ".join(row.name for row in rows.ROWS))
    parser.add_argument("peers", nargs="*", type=assignment, metavar="NAME=PREFIX",
                        help="another installation, with oshcc and oshrun in PREFIX/bin")
    parser.add_argument("--sweep", action="store_true",
                        help="in place of the usual rows, time eight kinds of work at sizes from "
                             "8 B to 16 MiB; its rows have names such as sum-32KiB")
    parser.add_argument("--set", action="append", default=[], type=assignment,
                        metavar="NAME=VALUE", help="a setting for Weft's jobs; may be repeated")
    parser.add_argument("--launch", default=[], type=shlex.split, metavar="ARGUMENTS",
                        help="more arguments for Weft's oshrun, as in --launch='--virtual-hosts 2'")
    parser.add_argument("--bind-to", choices=["core", "none"],
                        help="whether to pin each PE (default: each test host has one core, and on "
                             "one host the launcher decides)")
    parser.add_argument("--pes", type=int, default=2,
                        help="PEs for the rows that do not name a number (default: %(default)s)")
    parser.add_argument("--plot", type=pathlib.Path, metavar="FILE.svg",
                        help="also draw the speed-ups")
    options = parse_with_common_options(parser, rows.USUAL_BUDGET)
    if options.plot and not options.peers:
        parser.error("--plot draws speed-ups, so it needs a peer")
    if options.plot and not options.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder {options.plot.parent}")
    if options.sweep and options.pes != 2:
        parser.error("--sweep runs on 2 PEs")
    return options


def heading_for(peers: Sequence[Contender]) -> str:
    names = ", ".join(peer.name for peer in peers)
    rival = f"the fastest of {names}" if len(peers) > 1 else names
    return f"Weft's speed-up over {rival} (log scale)"


def draw_bars(heading: str, chosen: Sequence[rows.Row], weft: Contender,
              peers: Sequence[Contender]) -> str:
    speed_ups = {row.title: ratio for row in chosen if (ratio := report.speed_up(weft, peers, row))}
    return plot.render(heading, speed_ups)


def main() -> int:
    """Fails if Weft does. A peer's failure is a result like any other."""
    options = parse_arguments()
    offered = rows.SWEEP if options.sweep else rows.ROWS
    chosen = [dataclasses.replace(row, pes=options.pes) if row.pes == 2 and row != rows.HELLO
              else row for row in rows.select(offered, options.rows.split(","))]
    this_command = [sys.executable, "-m", __package__, *sys.argv[1:]]
    if options.two_hosts:
        isolation.enter_two_hosts(this_command, is_pinned=options.bind_to != "none")
    elif options.peers:
        isolation.enter(this_command)

    ours = installation.Installation("Weft", options.weft, dict(options.set), options.launch,
                                     options.two_hosts, options.bind_to)
    weft = Contender(ours, options.budget, options.limit, takes_floors=True)
    peers = [Contender(installation.peer(name, prefix, options.two_hosts, options.bind_to),
                       options.budget, options.limit, takes_floors=False)
             for name, prefix in options.peers]
    run_rounds([weft, *peers], chosen, options.rounds)
    render, draw = (sweep.render, sweep.draw) if options.sweep else (report.render, draw_bars)
    print(render(chosen, weft, peers))
    if options.plot:
        options.plot.write_text(draw(heading_for(peers), chosen, weft, peers), "utf-8")
    return 1 if weft.failures or weft.ended_badly else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ValueError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
