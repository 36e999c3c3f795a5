"""Draws speed ratios as an SVG bar chart."""

import math
from html import escape

ROW, LEFT, TOP, PER_DOUBLING = 18, 190, 44, 100


def draw(ratios: dict[str, float], title: str) -> str:
    """Bars start at 1, on a scale of doublings, so that a loss points the other way."""
    lowest = min(0, math.floor(math.log2(min(ratios.values()))))
    highest = max(1, math.ceil(math.log2(max(ratios.values()))))
    width, height = LEFT + (highest - lowest) * PER_DOUBLING + 60, TOP + ROW * len(ratios) + 24

    def x_of(ratio: float) -> float:
        return LEFT + (math.log2(ratio) - lowest) * PER_DOUBLING

    def text(x: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(width / 2, 22, "middle", title),
    ]
    for power in range(lowest, highest + 1):
        x = x_of(2.0**power)
        parts.append(f'<path d="M{x:.0f} {TOP - 6}V{height - 22}" stroke="#ccc"/>')
        parts.append(text(x, height - 8, "middle", f"{2.0**power:g}x"))
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        y, (start, end) = TOP + ROW * row, sorted((x_of(1), x_of(ratio)))
        colour = "#2a6fb0" if ratio >= 1 else "#c0502a"
        parts.append(
            f'<rect x="{start:.0f}" y="{y}" width="{end - start:.0f}" height="13" fill="{colour}"/>'
        )
        parts += [
            text(LEFT - 8, y + 11, "end", name),
            text(end + 5, y + 11, "start", f"{ratio:.2f}"),
        ]
    return "\n".join([*parts, "</svg>\n"])
