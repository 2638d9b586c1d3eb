"""What analysts may ask of a warehouse that has restricted values.

The editor reads with its profile's rights, and a cell's SQL or Jinja can name any table. So only what is known to read
nothing restricted is run.
"""

from collections.abc import Callable
from typing import Any

from dbt_anchor.editor import browsing, previews
from dbt_anchor.editor.checking import Checked
from dbt_anchor.sync.access import with_deployed_access
from generator.api import Book, Refusal
from generator.faults import Faults
from generator.sheet.rows import records_of

OPEN_JOBS = (
    previews.key_history,
    previews.some_keys,
    previews.kpi_values,
    previews.kpi_versions,
    browsing.feed_columns,
)


def check_job(job: Callable[..., Any], arguments: tuple[Any, ...], checked: Checked, saved: Book) -> None:
    if job in OPEN_JOBS or not (_restricts(saved) or _restricts(checked.book)):
        return
    if job is not previews.mart:
        raise Refusal("This warehouse has restricted values, which this could show. It is left to an engineer.")
    marts = [mart for mart in checked.warehouse.marts if mart.name == arguments[0]] if checked.warehouse else []
    if not any(mart.anchor and mart.is_pure and not mart.row.access for mart in marts):
        raise Refusal(
            "This warehouse has restricted values. So only a mapped mart with no access is previewed, "
            "and only if its SQL reads nothing but its paths."
        )


def check_edits(saved: Book, edited: Book) -> None:
    if places := with_deployed_access(records_of(saved, Faults()), records_of(edited, Faults()))[1]:
        raise Refusal(f"Marts with an access are left to an engineer. Take back the edits of {', '.join(places)}.")


def _restricts(book: Book) -> bool:
    """By the cells, as a row with a fault is missing from the model."""
    records = records_of(book, Faults())
    return any(record.cells.get("access") for record in [*records["attributes"], *records["marts"]])
