"""The commands that change or drop data. Each first asks its macro what it would do."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dbt_anchor.connection import Connection
from dbt_anchor.operating.compaction import rewrite_file
from dbt_anchor.operating.reports import section
from dbt_anchor.operating.status import load_lines
from generator.faults import Refusal
from generator.model.entities import Anchor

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


def erase(connection: Connection, anchor: str, keys: list[str], kept: list[str]) -> Change:
    ids = {key: str(uuid.uuid5(uuid.UUID(int=0), key)) for key in keys}
    ask = partial(connection.ask, "erase", anchor=anchor, keys=ids, kept=kept)
    answer, spared = ask(), f" but {', '.join(kept)}" if kept else ""
    preview = [
        f"This will erase every attribute{spared} of the {anchor} {', '.join(ids)}, for good. It can't be undone.",
        *section(f"It also erases these, which are the same {anchor}:", answer["linked"]),
    ]

    def apply() -> str:
        return "\n".join(["Erased.", *_finish_removal(connection, ask(is_confirmed=True), "erase")])

    return Change("\n".join(preview + _places(answer)), apply)


def expire(connection: Connection, anchors: list[Anchor], is_scheduled: bool) -> Change:
    limited = {
        f"{anchor.name}.{each.row.name}": each for anchor in anchors for each in anchor.attributes if each.keep_for
    }
    if not limited:
        return Change("No attribute has a keep_for, so nothing expires.")
    rules = [
        {"anchor": each.anchor.name, "name": each.row.name, "table": each.table, "keep_for": vars(each.keep_for)}
        for each in limited.values()
    ]
    ask = partial(connection.ask, "expire", rules=rules, is_scheduled=is_scheduled)
    answer = ask()
    preview = section(
        "This will remove, for good, the values that stopped holding more than keep_for ago:",
        (f"{name}, {limited[name].keep_for}: of {count} keys" for name, count in answer["due"].items()),
    )
    has_work = bool(preview or answer["is_unfinished"])
    preview += ["It finishes an expiry that was stopped."] if answer["is_unfinished"] else []
    preview += _places(answer) if has_work else ["Nothing is due."]
    preview += section(
        "From now on, `expire --scheduled` will go by:",
        (f"{name}: {limited[name].keep_for}" for name in answer["unconfirmed"]),
    )
    behind = section("These were passed over, as their tables are behind. Build, and expire again:", answer["behind"])

    def apply() -> str:
        done = ask(is_confirmed=True)
        lines = ["Confirmed."]
        if done["due"] or done["is_unfinished"]:
            lines = ["Expired.", *_finish_removal(connection, done, "expire")]
        # An unfinished expiry leaves tables behind too, and has now built them.
        if done["behind"] and not done["is_unfinished"]:
            raise Refusal("\n".join(lines + behind))
        return "\n".join(lines)

    if not has_work and not answer["unconfirmed"] and behind:
        raise Refusal("\n".join(behind))
    return Change("\n".join(preview), apply if has_work or answer["unconfirmed"] else None)


def _places(answer: dict[str, Any]) -> list[str]:
    return section("It changes:", answer["tables"]) + section("It builds again:", answer["rebuilt"])


def _finish_removal(connection: Connection, answer: dict[str, Any], command: str) -> list[str]:
    """Builds again what held the values, and clears the engine's files of them. Returns what is left to the user."""
    if answer["rebuilt"]:
        try:
            connection.run("run", "--select", *answer["rebuilt"])
        except Refusal as failure:
            raise Refusal(
                f"{failure}\nSome tables may still hold the values. Mend that, and {command} again."
            ) from None
        connection.ask("finish_erasure", models=answer["rebuilt"])
    if command == "expire":
        connection.ask("finish_expiry")
    lines = section("It can't reach:", [*answer["out_of_reach"], *OUT_OF_REACH])
    if answer["compaction"]["file"]:
        rewrite_file(Path(answer["compaction"]["file"]))
    elif answer["compaction"]["by_table"] == "apart":
        lines.append(LAST_STEP)
    return lines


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
