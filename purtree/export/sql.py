"""A tree as one SQL `SELECT`."""

from collections.abc import Sequence

from purtree.support.extras import needs_extra
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, check_tree


def to_sql(
    tree: Tree[Stats],
    table: str | Sequence[str] = "data",
    dialect: str = "sqlite",
    *,
    keep: Sequence[str] = (),
) -> str:
    """A query that gives each row of a table its `prediction`, then the columns named in `keep`.

    `table` is a name, or its parts, as in `("sales", "orders")`. `dialect` is any of sqlglot's;
    "sqlite" and "duckdb" are tested. NULL is a missing value. Needs the extra `sql`.
    """
    check_tree(tree)
    with needs_extra("sql"):
        from purtree.export.sql_query import query
        from purtree.export.sql_terms import Terms

    terms = Terms((table,) if isinstance(table, str) else tuple(table), dialect, tree.schema)
    return query(tree, terms, [keep] if isinstance(keep, str) else list(keep))
