"""Lays the sweep out, with a line for each size and a column or a plot for each kind of work."""

from statistics import geometric_mean, median
from typing import Callable, Optional, Sequence

from . import plot, report
from .contender import Contender
from .rows import COPY_FLOOR, Row, format_size


def render(rows: Sequence[Row], weft: Contender, peers: Sequence[Contender]) -> str:
    compared = [row for row in rows if row not in COPY_FLOOR]
    parts = []
    for contender in weft, *peers:
        own = rows if contender is weft else compared
        parts += [_grid(f"{contender.name}: median, in nanoseconds unless marked", own,
                        lambda row: report.time_cell(contender, row)),
                  _grid(f"{contender.name}: 99th percentile", own,
                        lambda row: _cell(report.format_time, _tail(contender, row)))]
    ratios = [ratio for row in compared if (ratio := report.speed_up(weft, peers, row))]
    if ratios:
        parts += [
            _grid("Speed-up: the fastest peer's median over Weft's", compared,
                  lambda row: _cell(report.format_ratio, report.speed_up(weft, peers, row))),
            _grid("The same for the 99th percentile", compared,
                  lambda row: _cell(report.format_ratio, tail_speed_up(weft, peers, row))),
            f"Weft is ahead or level in {sum(round(ratio, 2) >= 1 for ratio in ratios)} of "
            f"{len(ratios)} cells. The geometric mean is {geometric_mean(ratios):.2f}x."]
    return "\n\n".join(parts)


def draw(heading: str, rows: Sequence[Row], weft: Contender, peers: Sequence[Contender]) -> str:
    panels: dict[str, plot.Curves] = {}
    for row in rows:
        ratio, tail = report.speed_up(weft, peers, row), tail_speed_up(weft, peers, row)
        if ratio and tail:
            panels.setdefault(row.title, {})[row.size] = ratio, tail
    return plot.render_curves(heading, panels)


def tail_speed_up(weft: Contender, peers: Sequence[Contender], row: Row) -> Optional[float]:
    """Against the peer whose median is the best."""
    timed = [peer for peer in peers if report.median_time(peer, row)]
    fastest = min(timed, key=lambda peer: median(peer.nanoseconds[row]), default=None)
    ours, theirs = _tail(weft, row), _tail(fastest, row) if fastest else None
    return theirs / ours if ours and theirs else None


def _tail(contender: Contender, row: Row) -> Optional[float]:
    return median(contender.tails[row]) if report.median_time(contender, row) else None


def _cell(format_value: Callable[[float], str], value: Optional[float]) -> str:
    return format_value(value) if value else report.NOTHING


def _grid(caption: str, rows: Sequence[Row], cell_of: Callable[[Row], str]) -> str:
    sizes = sorted({row.size for row in rows})
    cells = {(row.title, row.size): cell_of(row) for row in rows}
    columns = [[title, *(cells.get((title, size), "") for size in sizes)]
               for title in dict.fromkeys(row.title for row in rows)]
    return "\n".join([caption, "", *report.table([["Size", *map(format_size, sizes)], *columns])])
