"""The commands that change or drop data. Each first asks its macro what it would do."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from dbt_anchor.connection import Connection
from dbt_anchor.operating.reports import section
from dbt_anchor.operating.status import load_lines
from generator.faults import Refusal

OUT_OF_REACH = (
    "the source systems, and copies of their tables that other feeds make",
    "hand-written models, stored test failures, and whatever else was made from the warehouse",
    "other targets' schemas and clones",
    "backups, replicas' archives, the database's own logs and its time travel",
    "dbt's log files, and Airflow's",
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
        if answer["views"]:
            # They are right as they stand, and only slow, so one that fails can wait for the next build.
            with suppress(Refusal):
                connection.run("run", "--select", *answer["views"])
        return "\n".join(["Erased.", *section("It can't reach:", [*answer["out_of_reach"], *OUT_OF_REACH])])

    return Change("\n".join(preview), apply)


def prune(connection: Connection, journals: list[str]) -> Change:
    ask = partial(connection.ask, "prune", journals=journals)
    tables = {group: [item["table"] for item in items] for group, items in ask().items()}
    preview = section("This will drop:", tables["dropped"]) or ["There is nothing to drop."]
    preview += section("These hold the only copy of a past, and go only if you name them:", tables["kept_journals"])
    preview += section("Something else has changed these since we made them, so they stay:", tables["not_ours"])

    def apply() -> str:
        return f"Dropped {len(ask(is_confirmed=True)['dropped'])}."

    return Change("\n".join(preview), apply if tables["dropped"] else None)
