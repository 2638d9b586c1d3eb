"""A foreign key joins what its collation takes for equal, such as 'no' and 'NO'. The warehouse compares exactly,
so such a column is copied as its parent spells it."""

import sqlalchemy as sa

from dbt_anchor.extraction.dialects.base import Dialect

MOST_PARENTS = 5  # foreign keys may go round in a circle


def as_parent_spells(dialect: Dialect, table: sa.TableClause, column: str, alias: str, depth: int = 1) -> str:
    """SQL for a column of the row `alias`. The parent's key may itself be a foreign key, and spelled by its own."""
    own = f"{alias}.{dialect.quoted(column)}"
    for key in dialect.foreign_keys(table) if depth <= MOST_PARENTS else []:
        pairs = dict(zip(key.columns, key.referenced, strict=False))
        if column not in pairs or not set(key.referenced) <= set(dialect.column_names(key.parent)):
            continue
        if pairs[column] in dialect.collated_columns(key.parent):
            parent = f"parent_{depth}"
            spelled = as_parent_spells(dialect, key.parent, pairs[column], parent, depth + 1)
            name = ".".join(map(dialect.quoted, filter(None, [key.parent.schema, key.parent.name])))
            tests = (f"{parent}.{dialect.quoted(pairs[part])} = {alias}.{dialect.quoted(part)}" for part in pairs)
            return f"coalesce((select min({spelled}) from {name} {parent} where {' and '.join(tests)}), {own})"
    return own
