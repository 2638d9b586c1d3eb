"""The commands that change or drop data. Each first asks its macro what it would do."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dbt_anchor.connection import Connection
from dbt_anchor.operating.compaction import rewrite_file
from dbt_anchor.operating.reports import section
from dbt_anchor.operating.status import load_lines
from generator.faults import Refusal

OUT_OF_REACH = (
    "the source systems",
    "hand-written models, stored test failures, and whatever else was made from the warehouse",
    "the dimensions of KPIs",
    "other targets' schemas and clones",
    "backups, replicas' archives, the database's own logs and its time travel",
    "dbt's log files, and Airflow's",
)
LAST_STEP = (
    "The server's files may still hold old versions of the rows. As the last step, run `dbt-anchor compact`, "
    "at a time when readers can wait."
)


@dataclass(frozen=True)
class Change:
    preview: str
    apply: Callable[[], str] | None = None


def undo(connection: Connection, feed: str, since: str, before: str | None, is_redo: bool) -> Change:
    ask = partial(connection.ask, "undo", feed=feed, since=since, before=before, is_redo=is_redo)
    answer, verb = ask(), "redo" if is_redo else "undo"
    if not answer["loads"]:
        return Change(
            f"{answer['feed']} has no load to {verb} in that time. `dbt-anchor status {feed}` lists its loads."
        )

    def apply() -> str:
        ask(is_confirmed=True)
        return "Done. The next `dbt build` rereads the source, and computes the tables again."

    return Change(
        "\n".join([f"This will {verb} these loads of {answer['feed']}:", *load_lines(answer["loads"])]), apply
    )


def erase(connection: Connection, anchor: str, keys: list[str]) -> Change:
    ids = {key: str(uuid.uuid5(uuid.UUID(int=0), key)) for key in keys}
    ask = partial(connection.ask, "erase", anchor=anchor, keys=ids)
    answer = ask()
    preview = [f"This will erase every attribute of the {anchor} {', '.join(ids)}, for good. It can't be undone."]
    preview += section("It changes:", answer["tables"]) + section("It builds again:", answer["marts"])

    def apply() -> str:
        marts = ask(is_confirmed=True)["marts"]
        if marts:
            try:
                connection.run("run", "--select", *marts)
            except Refusal as failure:
                raise Refusal(f"{failure}\nThe marts may still hold the values. Mend that, and erase again.") from None
            connection.ask("finish_erasure", marts=marts)
        lines = ["Erased.", *section("It can't reach:", [*answer["out_of_reach"], *OUT_OF_REACH])]
        if answer["compaction"]["file"]:
            rewrite_file(Path(answer["compaction"]["file"]))
        elif answer["compaction"]["by_table"]:
            lines.append(LAST_STEP)
        return "\n".join(lines)

    return Change("\n".join(preview), apply)


def compact(connection: Connection) -> Change:
    answer = connection.ask("compact")
    if answer["file"]:
        path = Path(answer["file"])
        return Change(f"This will write {path} anew, and needs room for a second copy.", partial(rewrite_file, path))
    if not answer["by_table"]:
        return Change("This engine rewrites its own files, so there is nothing to do.")

    def apply() -> str:
        return f"Rewrote {len(connection.ask('compact', is_confirmed=True)['tables'])} tables."

    return Change(
        "\n".join(section("This will rewrite each of these, while its readers wait:", answer["tables"])), apply
    )


def prune(connection: Connection, journals: list[str]) -> Change:
    ask = partial(connection.ask, "prune", journals=journals)
    tables = {group: [item["table"] for item in items] for group, items in ask().items()}
    preview = section("This will drop:", tables["dropped"]) or ["There is nothing to drop."]
    preview += section("These hold the only copy of a past, and go only if you name them:", tables["kept_journals"])
    preview += section("Something else has changed these since we made them, so they stay:", tables["not_ours"])

    def apply() -> str:
        return f"Dropped {len(ask(is_confirmed=True)['dropped'])}."

    return Change("\n".join(preview), apply if tables["dropped"] else None)
