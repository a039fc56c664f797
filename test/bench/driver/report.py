"""Lays the medians out as a Markdown table."""

from statistics import median
from typing import Optional, Sequence

from .contender import Contender
from .rows import Row

NOTHING = "-"


def render(rows: Sequence[Row], weft: Contender, peers: Sequence[Contender]) -> str:
    columns = [["Operation", *(row.title for row in rows)]]
    notes = ["Times are medians, in nanoseconds for one operation unless marked."]
    for contender in weft, *peers:
        columns.append([contender.name, *(time_cell(contender, row) for row in rows)])
    if peers:
        columns.append(["Speed-up", *(_speed_up_cell(weft, peers, row) for row in rows)])
        notes.append("Speed-up is the fastest peer's time over Weft's: above 1, Weft is ahead.")
    if weft.floors:
        columns.append(["Floor", *(_floor_cell(weft, row) for row in rows)])
        columns.append(["Weft/floor", *(_over_floor_cell(weft, row) for row in rows)])
        notes.append("Floor is a round trip by loads and stores, or between hosts by libfabric "
                     "alone, taken in Weft's job just before.")
    return "\n".join([*table(columns), "", *notes])


def speed_up(weft: Contender, peers: Sequence[Contender], row: Row) -> Optional[float]:
    """The fastest peer's time over Weft's, if there are both and they can be compared."""
    if row.has_absent_target or weft.spins_through_time_slices(row):
        return None
    ours = median_time(weft, row)
    theirs = [time for peer in peers if (time := median_time(peer, row)) is not None]
    return min(theirs) / ours if ours and theirs else None


def median_time(contender: Contender, row: Row) -> Optional[float]:
    times = contender.nanoseconds.get(row)
    return median(times) if times and row not in contender.failures else None


def time_cell(contender: Contender, row: Row) -> str:
    time = median_time(contender, row)
    return contender.failures.get(row, NOTHING) if time is None else format_time(time)


def _speed_up_cell(weft: Contender, peers: Sequence[Contender], row: Row) -> str:
    ratio = speed_up(weft, peers, row)
    return format_ratio(ratio) if ratio else NOTHING


def _floor_cell(weft: Contender, row: Row) -> str:
    return format_time(median(weft.floors[row])) if row in weft.floors else ""


def _over_floor_cell(weft: Contender, row: Row) -> str:
    """Divides within each round, because the floor moves between rounds."""
    if row not in weft.floors:
        return ""
    pairs = zip(weft.nanoseconds[row], weft.floors[row])
    return format_ratio(median(time / floor for time, floor in pairs))


def format_time(nanoseconds: float) -> str:
    if nanoseconds >= 1e7:
        return f"{nanoseconds / 1e6:,.1f} ms"
    return f"{nanoseconds:,.0f}" if nanoseconds >= 100 else f"{nanoseconds:.1f}"


def format_ratio(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.2f}x"


def table(columns: Sequence[Sequence[str]]) -> list[str]:
    """The first column is aligned left and the others right."""
    padded = []
    for index, cells in enumerate(columns):
        width = max(map(len, cells))
        heading, *body = (cell.rjust(width) if index else cell.ljust(width) for cell in cells)
        padded.append([heading, "-" * (width - 1) + (":" if index else "-"), *body])
    return ["| " + " | ".join(line) + " |" for line in zip(*padded)]
