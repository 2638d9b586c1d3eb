"""Draws the anchor model: squares for anchors, circles for attributes, diamonds for ties, doubled for history.

A knot is a rounded box beside each attribute that has it, which spares the lines to a shared one.
Anchors stand in one column, with their attributes to the right and a lane for each tie to the left. Unlike a
force layout, that never overlaps and is the same on every machine.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from generator.model.entities import Anchor, Tie

ANCHORS_A_PICTURE = 8
MOST_ATTRIBUTES = 24
LINE, LANE, PORT, MARGIN = 24, 26, 22, 18
LETTER = 7  # the width of one, in pixels
STYLE = (
    "text{font:12px sans-serif;fill:#222;paint-order:stroke;stroke:#fff;stroke-width:3px}"
    ".name{font-weight:bold;font-size:13px}.note{fill:#666;font-size:11px}"
    "path{fill:none;stroke:#999}.anchor{fill:#e8604c}.outside{fill:#f3b8af}"
    "circle{fill:#fff;stroke:#e8604c;stroke-width:1.5}polygon{fill:#bbb;stroke:#555}.outer{fill:#fff}"
    ".knot{fill:#fff;stroke:#e8604c;stroke-width:1.5}"
)


@dataclass(frozen=True)
class Picture:
    domain: str
    file: str
    anchors: list[Anchor]
    svg: str


@dataclass(frozen=True)
class Label:
    text: str
    is_historized: bool | None  # None for a label with no circle
    knot: str = ""

    @property
    def width(self) -> int:
        return LETTER * len(self.text) + (LETTER * len(self.knot) + 30 if self.knot else 0)


def diagrams(anchors: list[Anchor]) -> list[Picture]:
    pictures = []
    for domain in sorted({anchor.row.domain for anchor in anchors}):
        members = _neighbours_together([anchor for anchor in anchors if anchor.row.domain == domain])
        for page, start in enumerate(range(0, len(members), ANCHORS_A_PICTURE), 1):
            shown = members[start : start + ANCHORS_A_PICTURE]
            pictures.append(Picture(domain, f"anchors_{domain}_{page}.svg", shown, _draw(shown)))
    return pictures


def _neighbours_together(anchors: list[Anchor]) -> list[Anchor]:
    ordered: dict[Anchor, None] = {}
    stack, members = anchors[::-1], set(anchors)
    while stack:
        anchor = stack.pop()
        if anchor in members and anchor not in ordered:
            ordered[anchor] = None
            stack += [tie.first for tie in anchor.incoming[::-1]] + [tie.second for tie in anchor.ties[::-1]]
    return list(ordered)


def _draw(anchors: list[Anchor]) -> str:
    """A tie is drawn with its first anchor. A second that is in another picture stands here in a paler colour."""
    ties = [tie for anchor in anchors for tie in anchor.ties_and_links]
    everyone = list(dict.fromkeys([*anchors, *(tie.second for tie in ties)]))
    ends = {
        anchor: [(tie, end) for tie in ties for end in (0, 1) if (tie.first, tie.second)[end] is anchor]
        for anchor in everyone
    }
    lanes = _lanes(ties, everyone)
    longest_role = max((len(_role(tie, end)) for tie in ties for end in (0, 1)), default=0)
    lanes_right = MARGIN + LANE * max(lanes.values(), default=-1) + 8
    left = lanes_right + LETTER * longest_role + 30

    shapes: list[str] = []
    ports: dict[tuple[Tie, int], int] = {}
    top, width = MARGIN, left + 200
    for anchor in everyone:
        labels = _labels(anchor) if anchor in anchors else []
        rows = len(labels) if len(labels) <= 6 else ceil(len(labels) / 2)
        height = max(rows * LINE, len(ends[anchor]) * PORT, 2 * LINE) + LINE
        middle = top + height // 2
        for index, port in enumerate(ends[anchor]):
            ports[port] = y = middle + PORT * index - PORT * (len(ends[anchor]) - 1) // 2
            shapes.append(f'<path d="M{lanes_right - LANE * lanes[port[0]]} {y}H{left - 16}L{left} {middle}"/>')
            shapes.append(f'<text class="note" x="{left - 18}" y="{y - 4}" text-anchor="end">{_role(*port)}</text>')
        start = left + 60 + LETTER * len(anchor.name)
        step = 40 + max((label.width for label in labels), default=0)
        shapes += _attributes(labels, rows, (left + 26, middle), start, step)
        style = "anchor" if anchor in anchors else "outside"
        shapes.append(f'<rect class="{style}" x="{left}" y="{middle - 13}" width="26" height="26"/>')
        shapes.append(f'<text class="name" x="{left + 32}" y="{middle - 6}">{anchor.name}</text>')
        top, width = top + height, max(width, start + 30 + step * (1 + (len(labels) > rows)))
    for tie in ties:
        shapes += _tie(tie, lanes_right - LANE * lanes[tie], ports[tie, 0], ports[tie, 1])
    size = f'width="{width}" height="{top + MARGIN}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {top + MARGIN}">'
    return "\n".join([opening, f"<style>{STYLE}</style>", f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])


def _labels(anchor: Anchor) -> list[Label]:
    labels = [
        Label(item.row.name, item.is_historized, item.knot.name if item.knot else "") for item in anchor.attributes
    ]
    if len(labels) > MOST_ATTRIBUTES:
        return [*labels[: MOST_ATTRIBUTES - 1], Label(f"and {len(labels) - MOST_ATTRIBUTES + 1} more", None)]
    return labels


def _role(tie: Tie, end: int) -> str:
    if tie.is_same_as:
        return ("duplicate n", "same as 1")[end]
    count = "1" if tie.row.cardinality == "one-to-one" or (end and not tie.is_many_to_many) else "n"
    return f"{(tie.row.role1, tie.row.role2)[end]} {count}".strip()


def _lanes(ties: list[Tie], order: list[Anchor]) -> dict[Tie, int]:
    """Short ties get the inner lanes, and ties that share no anchor's row share a lane."""
    spans = {tie: sorted((order.index(tie.first), order.index(tie.second))) for tie in ties}
    lanes: dict[Tie, int] = {}
    for tie in sorted(ties, key=lambda tie: spans[tie][1] - spans[tie][0]):
        busy = {
            lane
            for other, lane in lanes.items()
            if spans[other][0] <= spans[tie][1] and spans[tie][0] <= spans[other][1]
        }
        lanes[tie] = min(set(range(len(busy) + 1)) - busy)
    return lanes


def _attributes(labels: list[Label], rows: int, anchor: tuple[int, int], start: int, step: int) -> Iterator[str]:
    """A second column sits half a line lower, so that its lines pass between the first's labels."""
    for index, label in enumerate(labels):
        column, row = divmod(index, rows)
        x, y = start + 24 + step * column, anchor[1] + LINE * row - LINE * (rows - 1) // 2 + column * LINE // 2
        curve = f"C{start} {anchor[1]} {start - 12} {y} {start + 12} {y}"
        yield f'<path d="M{anchor[0]} {anchor[1]}H{start - 24}{curve}H{x}"/>'
        if label.is_historized is not None:
            yield f'<circle cx="{x}" cy="{y}" r="8"/>' + f'<circle cx="{x}" cy="{y}" r="4.5"/>' * label.is_historized
        if label.knot:
            yield from _knot(label.knot, x + 29 + LETTER * len(label.text), y)
        yield f'<text x="{x + 13}" y="{y + 4}">{label.text}</text>'


def _knot(name: str, left: int, y: int) -> Iterator[str]:
    yield f'<path d="M{left - 14} {y}H{left}"/>'
    yield f'<rect class="knot" x="{left}" y="{y - 9}" width="{LETTER * len(name) + 14}" height="18" rx="6"/>'
    yield f'<text x="{left + 7}" y="{y + 4}">{name}</text>'


def _tie(tie: Tie, x: int, first: int, second: int) -> Iterator[str]:
    y = (first + second) // 2
    yield f'<path d="M{x} {first}V{second}"/>'
    for style, size in [(' class="outer"', 11), ("", 7)] if tie.is_historized else [("", 10)]:
        yield f'<polygon{style} points="{x - size},{y} {x},{y - size} {x + size},{y} {x},{y + size}"/>'
