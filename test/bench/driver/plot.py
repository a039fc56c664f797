"""Draws speed-ups in SVG: as bars, or as curves over the size."""

import math
from typing import Mapping, Sequence
from xml.sax.saxutils import escape

from .report import format_ratio
from .rows import SWEPT_SIZES, format_size

ROW_HEIGHT = 18
BARS_WIDTH = 440
HEADER_HEIGHT = 52
MARGIN = 12
RATIO_WIDTH = 48  # Room on either side of the bars for the figure at a bar's end.
LETTER_WIDTH = 6.6  # Generous, since the viewer picks the font.
AHEAD, BEHIND, GRID, INK = "#2f6fb0", "#d2691e", "#dddddd", "#222222"

PANEL_WIDTH, PANEL_HEIGHT = 200, 120
PANEL_GAP = 46  # It holds the labels of the axes, and the panel's title.
PANELS_IN_LINE = 4
LEAST_RATIO, MOST_RATIO = 0.25, 16  # A curve stops at these edges of its panel.

# For each size, the speed-ups of the median and of the 99th percentile.
Curves = dict[int, tuple[float, float]]


def render(heading: str, speed_ups: Mapping[str, float]) -> str:
    """One bar for each entry, from the top down. Bars start at 1x, so losing ones point left."""
    powers = [math.log10(ratio) for ratio in speed_ups.values()]
    lowest, highest = min([-0.1, *powers]), max([1.0, *powers])
    labels_end = MARGIN + LETTER_WIDTH * max(map(len, speed_ups), default=0)
    width = max(labels_end + BARS_WIDTH + 2 * RATIO_WIDTH, 2 * MARGIN + 8 * len(heading))
    bottom = HEADER_HEIGHT + ROW_HEIGHT * len(speed_ups)

    def x_of(power: float) -> float:
        return labels_end + RATIO_WIDTH + BARS_WIDTH * (power - lowest) / (highest - lowest)

    shapes = []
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
    return _picture(heading, width, bottom + MARGIN, shapes)


def render_curves(heading: str, panels: Mapping[str, Curves]) -> str:
    shapes = [_text(MARGIN, 40, "Thick: the median. Thin: the 99th percentile.", "start")]
    bottom = 0
    for index, (title, curves) in enumerate(panels.items()):
        line, column = divmod(index, PANELS_IN_LINE)
        top = HEADER_HEIGHT + 2 * MARGIN + line * (PANEL_HEIGHT + PANEL_GAP)
        shapes += _panel(title, curves, PANEL_GAP + column * (PANEL_WIDTH + PANEL_GAP), top)
        bottom = top + PANEL_HEIGHT
    width = PANELS_IN_LINE * (PANEL_WIDTH + PANEL_GAP) + 2 * MARGIN
    return _picture(heading, width, bottom + 2 * MARGIN, shapes)


def _panel(title: str, curves: Curves, left: float, top: float) -> list[str]:
    def x_of(size: int) -> float:
        least, most = SWEPT_SIZES[0], SWEPT_SIZES[-1]
        return left + PANEL_WIDTH * math.log(size / least, most / least)

    def y_of(ratio: float) -> float:
        height = math.log(MOST_RATIO / ratio, MOST_RATIO / LEAST_RATIO)
        return top + PANEL_HEIGHT * min(max(height, 0), 1)

    shapes = [_text(left + PANEL_WIDTH / 2, top - 8, title, "middle", size=12)]
    for size in 8, 1 << 10, 1 << 17, 1 << 24:
        shapes += [_box(x_of(size) - 0.5, top, 1, PANEL_HEIGHT, GRID),
                   _text(x_of(size), top + PANEL_HEIGHT + 13, format_size(size), "middle")]
    for ratio in 0.25, 0.5, 1, 2, 4, 8, 16:
        shapes += [_box(left, y_of(ratio) - 0.5, PANEL_WIDTH, 1, INK if ratio == 1 else GRID),
                   _text(left - 4, y_of(ratio) + 4, f"{ratio}x", "end")]
    for which, colour, thickness in (1, BEHIND, 1), (0, AHEAD, 2.5):
        points = " ".join(f"{x_of(size):.1f},{y_of(ratios[which]):.1f}"
                          for size, ratios in curves.items())
        shapes.append(f'<polyline points="{points}" fill="none" stroke="{colour}" '
                      f'stroke-width="{thickness}"/>')
    return shapes


def _picture(heading: str, width: float, height: float, shapes: Sequence[str]) -> str:
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        f'viewBox="0 0 {width:.0f} {height}" font-family="sans-serif" fill="{INK}">',
        _box(0, 0, width, height, "white"), _text(MARGIN, 22, heading, "start", size=14),
        *shapes, "</svg>\n"])


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _upright(x: float, bottom: float, colour: str) -> str:
    return _box(x - 0.5, HEADER_HEIGHT - 3, 1, bottom - HEADER_HEIGHT + 6, colour)


def _text(x: float, y: float, text: str, anchor: str, size: int = 11) -> str:
    return (f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-size="{size}">'
            f"{escape(text)}</text>")
