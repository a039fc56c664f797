"""Draws speed-ups as a bar chart in SVG. Bars start at 1x, so those of losing rows point left."""

import math
from typing import Mapping
from xml.sax.saxutils import escape

from .report import format_ratio

ROW_HEIGHT = 18
BARS_WIDTH = 440
HEADER_HEIGHT = 52
MARGIN = 12
RATIO_WIDTH = 48  # Room on either side of the bars for the figure at a bar's end.
LETTER_WIDTH = 6.6  # Generous, since the viewer picks the font.
AHEAD, BEHIND, GRID, INK = "#2f6fb0", "#d2691e", "#dddddd", "#222222"


def render(heading: str, speed_ups: Mapping[str, float]) -> str:
    """One bar for each entry, from the top down."""
    powers = [math.log10(ratio) for ratio in speed_ups.values()]
    lowest, highest = min([-0.1, *powers]), max([1.0, *powers])
    labels_end = MARGIN + LETTER_WIDTH * max(map(len, speed_ups), default=0)
    width = max(labels_end + BARS_WIDTH + 2 * RATIO_WIDTH, 2 * MARGIN + 8 * len(heading))
    bottom = HEADER_HEIGHT + ROW_HEIGHT * len(speed_ups)

    def x_of(power: float) -> float:
        return labels_end + RATIO_WIDTH + BARS_WIDTH * (power - lowest) / (highest - lowest)

    shapes = [_box(0, 0, width, bottom + MARGIN, "white"),
              _text(MARGIN, 22, heading, "start", size=14)]
    for decade in range(math.ceil(lowest), math.floor(highest) + 1):
        shapes += [_upright(x_of(decade), bottom, GRID),
                   _text(x_of(decade), HEADER_HEIGHT - 8, f"{10 ** decade:,}x", "middle")]
    for index, ((title, ratio), power) in enumerate(zip(speed_ups.items(), powers)):
        top = HEADER_HEIGHT + ROW_HEIGHT * index
        start, end = sorted([x_of(0), x_of(power)])
        colour, figure_x, anchor = (AHEAD, end + 4, "start") if ratio >= 1 else \
                                   (BEHIND, start - 4, "end")
        shapes += [_text(labels_end, top + 13, title, "end"),
                   _box(start, top + 3, end - start, ROW_HEIGHT - 6, colour),
                   _text(figure_x, top + 13, format_ratio(ratio), anchor)]
    shapes.append(_upright(x_of(0), bottom, INK))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + MARGIN}" '
        f'viewBox="0 0 {width:.0f} {bottom + MARGIN}" font-family="sans-serif" fill="{INK}">',
        *shapes, "</svg>\n"])


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _upright(x: float, bottom: float, colour: str) -> str:
    return _box(x - 0.5, HEADER_HEIGHT - 3, 1, bottom - HEADER_HEIGHT + 6, colour)


def _text(x: float, y: float, text: str, anchor: str, size: int = 11) -> str:
    return (f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-size="{size}">'
            f"{escape(text)}</text>")
