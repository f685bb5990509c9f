"""A tree as one SQL `SELECT`."""

from collections.abc import Sequence

from purtree.support.checks import needs_extra
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree


def to_sql(
    tree: Tree[Stats],
    table: str | Sequence[str] = "data",
    dialect: str = "sqlite",
    *,
    keep: Sequence[str] = (),
    proba: bool = False,
    node: bool = False,
) -> str:
    """A query that gives each row of a table its `prediction`, then the columns named in `keep`.

    `proba` adds a column `p(CLASS)` for each class, and `node` the number that `apply` gives.
    `table` is a name, or its parts, as in `("sales", "orders")`. NULL is a missing value. The
    dialects that are tested are "sqlite", "duckdb", "postgres", "mysql" (or "mariadb"),
    "clickhouse" and "spark"; any other of sqlglot's comes with a warning. Needs the extra `sql`.
    """
    check_tree(tree)
    if proba and not tree.classes:
        raise ValueError(
            "proba= needs a tree of classes, but this one predicts a number. Leave it out."
        )
    with needs_extra("sql"):
        from purtree.export.sql.conditions import Terms
        from purtree.export.sql.dialects import dialect_named
        from purtree.export.sql.query import Query
    parts = (table,) if isinstance(table, str) else tuple(table)
    terms = Terms(parts, dialect_named(dialect), tree.schema)
    return Query(tree, terms, [keep] if isinstance(keep, str) else list(keep), proba, node).text()
