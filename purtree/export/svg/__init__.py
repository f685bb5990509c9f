"""A tree as a picture: the placed nodes, and the legend."""

from collections.abc import Iterator

from purtree.export.svg import canvas
from purtree.export.svg.canvas import (
    FAINT,
    INK,
    LINE,
    RULE,
    Colouring,
    Stripes,
    element,
    number,
    rect,
    text,
    text_width,
)
from purtree.export.svg.placing import (
    BADGE,
    BAR,
    GUTTER,
    MIX_WIDTH,
    PAD,
    Caption,
    PlacedNode,
    captions,
    end_height,
    fitting_depth,
    places,
)
from purtree.prediction.single import Row, check_row, walk
from purtree.prediction.table import node_table
from purtree.support.checks import check_count
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import verbatim
from purtree.wording.notes import footnotes

_MARGIN, _LEAST_WIDTH, _HAIRLINE = 16, 440, 4


def to_svg(
    tree: Tree[Stats],
    *,
    max_depth: int | None = None,
    highlight: Row | None = None,
    numbers: bool = False,
) -> str:
    """A self-contained picture: ribbons as wide as their weight, coloured by rate, class or mean.

    The tree is folded below `max_depth`; by default, where it would pass 32 ends or 6 levels.
    `highlight` is a row whose path is to stand out. Hovering shows a node's exact condition.
    With `numbers`, each node shows its number.
    """
    table = node_table(tree)
    if max_depth is not None:
        check_count("max_depth", max_depth, 0)
    if highlight is not None:
        check_row(table, highlight)
    lit = set() if highlight is None else {index for index, *_ in walk(table, highlight)}
    shown = captions(tree, fitting_depth(tree) if max_depth is None else max_depth, lit, numbers)
    width = max(places(shown, table.parent.tolist(), _MARGIN, 0)[1] + _MARGIN, _LEAST_WIDTH)
    colouring = Colouring.of(tree, [caption.printed.index for caption in shown if caption.answer])
    legend, top = _legend(tree, colouring.key, width)
    placed, _, bottom = places(shown, table.parent.tolist(), _MARGIN, top)
    dimmed = {place.caption.printed.index for place in placed}.difference(lit) if lit else set()
    body = [_node(place, colouring, dim=place.caption.printed.index in dimmed) for place in placed]
    footer, bottom = _footer(tree, shown, bottom, width)
    height = bottom + _MARGIN
    # A card of its own keeps the picture legible on a page of any colour.
    card = rect(0.5, 0.5, width - 1, height - 1, "#ffffff", rx=8, stroke=RULE)
    subject = f"Decision tree for {verbatim(tree.schema.target.name)}"
    title = element("title", canvas.escaped(subject))
    return element(
        "svg",
        "\n".join(["", title, card, *legend, *body, *footer, ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {number(width)} {number(height)}",
        role="img",
        font_family="Arial, Helvetica, 'Liberation Sans', sans-serif",
        font_size=canvas.FONT_SIZE,
    )


def _legend(tree: Tree[Stats], key: list[tuple[str, str]], width: float) -> tuple[list[str], float]:
    room = width - 2 * _MARGIN
    name = canvas.wrapped(verbatim(tree.schema.target.name), room, 1)[0]
    x, y = _MARGIN + text_width(name) + 14, _MARGIN + 10.0
    parts = [text(_MARGIN, y, name, font_weight="bold")]
    for colour, label in key:
        short = canvas.wrapped(label, room - 16, 1)[0]
        if x + 16 + text_width(short) > width - _MARGIN:
            x, y = _MARGIN, y + LINE + 3
        tooltip = element("title", canvas.escaped(label))
        swatch = rect(x, y - 10, 11, 11, colour, rx=2)
        parts.append(element("g", tooltip + swatch + text(x + 15, y, short)))
        x += text_width(short) + 26
    return parts, y + LINE


def _footer(
    tree: Tree[Stats], shown: list[Caption], top: float, width: float
) -> tuple[list[str], float]:
    routes = [caption.printed.parent.missing for caption in shown if caption.printed.parent]
    hidden = [caption.hidden_leaves for caption in shown if caption.hidden_leaves]
    parts, y = [], top
    if any(caption.takes_missing for caption in shown):
        y += LINE
        unless = ", unless a surrogate applies" if any(route.surrogates for route in routes) else ""
        meaning = f"A missing value goes this way{unless}."
        parts += [_badge(_MARGIN, y), text(_MARGIN + BADGE, y, meaning, FAINT)]
    notes = {
        "A missing value is shared among the branches, by their width.": any(
            r.to == "blend" and r.weight for r in routes
        ),
        "Each answer is the class of least expected cost, not always the likeliest.": (
            tree.costs and tree.cutoff is None
        ),
        **dict.fromkeys(footnotes(tree), True),
        (
            f"Folded: {sum(hidden):,} of {tree.n_leaves:,} leaves, down to depth {tree.depth:,}."
        ): hidden,
    }
    applying = (note for note, applies in notes.items() if applies)
    for line in (line for note in applying for line in canvas.wrapped(note, width - 2 * _MARGIN)):
        y += LINE
        parts.append(text(_MARGIN, y, line, FAINT))
    return parts, y


def _node(place: PlacedNode, colouring: Colouring, *, dim: bool) -> str:
    caption, colours = place.caption, colouring.ribbon(place.caption.printed.index)
    parts = [element("title", canvas.escaped(caption.tooltip))]
    if place.thickness < _HAIRLINE:  # a thin ribbon would fade where it runs steeply
        main_colour = max(colours, key=lambda colour: colour[1])[0]
        outline = _ribbon(place, 0.5, 0.5)
        stroke = {"stroke": main_colour, "stroke_opacity": 0.7, "stroke_width": 1.5}
        parts.append(element("path", d=outline, fill="none", **stroke))
    for colour, start, stop in _stacked(colours):
        parts.append(element("path", d=_ribbon(place, start, stop), fill=colour, fill_opacity=0.45))
        top, height = place.top + start * place.thickness, (stop - start) * place.thickness
        parts.append(rect(place.x, top, BAR, height, colour))
    lines = [(line, INK) for line in caption.condition] + [(line, FAINT) for line in caption.note]
    baseline = place.top - 5 - LINE * (len(lines) - 1)
    if caption.takes_missing:
        parts.append(_badge(place.start, baseline))
    for row, (line, fill) in enumerate(lines):
        left = place.start + (BADGE if caption.takes_missing else 0)
        parts.append(text(left, baseline + LINE * row, line, fill))
    if caption.answer:
        parts += _end(place, colouring.bar(caption.printed.index))
    return element("g", "".join(parts), **({"opacity": 0.45} if dim else {}))


def _end(place: PlacedNode, colours: Stripes) -> Iterator[str]:
    caption, x = place.caption, place.x + BAR + PAD
    y = place.top + (place.thickness - end_height(caption)) / 2 + (0 if colours else 4)
    for line in caption.answer:
        y += LINE
        yield text(x, y - 3, line, font_weight="bold")
    for line in caption.details:
        y += LINE
        yield text(x, y - 3, line, FAINT)
    for colour, start, stop in _stacked(colours):
        yield rect(x + start * MIX_WIDTH, y + 2, (stop - start) * MIX_WIDTH, 5, colour)


def _stacked(colours: Stripes) -> Iterator[tuple[str, float, float]]:
    start = 0.0
    for colour, share in colours:
        yield colour, start, start + share
        start += share


def _ribbon(place: PlacedNode, start: float, stop: float) -> str:
    """The stripe from `start` to `stop` of the way down a node's ribbon."""
    upper, lower = (number(place.top + share * place.thickness) for share in (start, stop))
    level, bar = number(place.start), number(place.x)
    if not place.caption.printed.depth:
        return f"M{level} {upper}H{bar}V{lower}H{level}Z"
    from_upper = number(place.source + start * place.source_thickness)
    from_lower = number(place.source + stop * place.source_thickness)
    left, bend = number(place.start - GUTTER), number(place.start - GUTTER / 2)
    return (
        f"M{left} {from_upper}C{bend} {from_upper} {bend} {upper} {level} {upper}H{bar}"
        f"V{lower}H{level}C{bend} {lower} {bend} {from_lower} {left} {from_lower}Z"
    )


def _badge(x: float, baseline: float) -> str:
    disc = element("circle", cx=x + 6.5, cy=baseline - 4, r=6.5, fill=FAINT)
    return disc + text(
        x + 6.5,
        baseline - 0.5,
        "?",
        "#ffffff",
        font_size=10,
        font_weight="bold",
        text_anchor="middle",
    )
