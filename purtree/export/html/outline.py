"""The tree as nested lists, which keep their type size on paper however large it is."""

from purtree.export.html.markup import elements, tag
from purtree.export.html.words import Json
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

_MOST_LEAVES, _DEEPEST = 64, 20  # of a tree that is shown whole
_MOST_ACROSS, _DEEPEST_ACROSS, _ROOM = 14, 4, 4200  # what fits one page from left to right


def outline(tree: Tree[Stats], data: Json) -> str:
    is_whole = tree.n_leaves <= _MOST_LEAVES and tree.depth <= _DEEPEST
    leaves = (node for node in data["nodes"] if not node["children"])
    characters = sum(
        len("".join([n["heading"], n["lead"], n["size"], *n["remarks"]])) for n in leaves
    )
    is_small = tree.n_leaves <= _MOST_ACROSS and tree.depth <= _DEEPEST_ACROSS
    layout = "outline across" if is_small and characters * (tree.depth + 1) <= _ROOM else "outline"
    listed = _item(data["nodes"], 0, tree.depth if is_whole else data["openDepth"])
    return tag("ul", listed, class_=layout, style=f"--levels:{tree.depth + 1}")


def _item(nodes: list[Json], number: int, depth: int) -> str:
    """A node and `depth` levels below it."""
    node, children = nodes[number], nodes[number]["children"]
    folded = "The table lists the segments below this." if children and not depth else ""
    lines = elements("span", f"#{number} {node['heading']}") + elements("b", node["lead"])
    lines += elements("small", node["size"], *node["remarks"], folded)
    box = tag("div", lines, class_="box" if children else "box leaf")
    below = "".join(_item(nodes, child, depth - 1) for child in children) if depth else ""
    return tag("li", box + (below and tag("ul", below)), style=f"--colour:{node['colour']}")
