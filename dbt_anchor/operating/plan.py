"""What the next build would do. The macros decide, as they do in a build: this only gathers and words it."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dbt_anchor.connection import Connection, plain_error
from dbt_anchor.operating.exposure import exposures
from dbt_anchor.operating.reports import detailed, paragraphs, section

MODELS = ("config.materialized:anchor_table", "config.materialized:anchor_view")
# The actions that are worth a line. The others are the routine of every build.
VERBS = {"create": "Create", "define": "Redefine", "reread": "Reread", "rebuild": "Rebuild", "load": "Alter"}


@dataclass
class Plan:
    decisions: list[dict[str, Any]] = field(default_factory=list)
    left_behind: list[dict[str, str]] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    exposed: list[dict[str, Any]] = field(default_factory=list)

    @property
    def refusals(self) -> list[tuple[str, str]]:
        return [(decision["model"], text) for decision in self.decisions for text in decision["refusals"]]

    def text(self) -> str:
        refused = len({model for model, _ in self.refusals})
        if refused:
            summary = f"The next build would fail in {refused} {'model' if refused == 1 else 'models'}."
        elif self.withdrawn or any(map(_is_notable, self.decisions)):
            summary = "Nothing would be refused."
        else:
            summary = "The next build would only load what is new."
        return paragraphs([*self._sections(), [summary]])

    def _sections(self) -> Iterator[list[str]]:
        notable = [decision for decision in self.decisions if _is_notable(decision) and not decision["refusals"]]
        for action, verb in VERBS.items():
            yield section(f"{verb}:", (_line(decision) for decision in notable if decision["action"] == action))
        yield section("Leave behind, until `prune`:", (item["table"] for item in self.left_behind))
        yield section("Drop, as they hold what is now restricted:", self.withdrawn)
        yield section("May show restricted values to other readers:", map(_exposure, self.exposed))
        unchecked = (decision for decision in notable if decision["unchecked_until"])
        yield section(
            "SQL not tried:", (f"{item['model']} needs {item['unchecked_until']} first" for item in unchecked)
        )
        yield section("Refuse:", (detailed(*refusal) for refusal in self.refusals))


def _is_notable(decision: dict[str, Any]) -> bool:
    return decision["action"] in VERBS and (decision["action"] != "load" or bool(decision["alterations"]))


def _line(decision: dict[str, Any]) -> str:
    if decision["reason"] == "it is new":
        return str(decision["table"])
    return detailed(f"{decision['table']}, as {decision['reason']}", "\n".join(decision["alterations"]))


def _exposure(item: dict[str, Any]) -> str:
    return f"{item['model']} reads {', '.join(item['reads'])}, for {' and '.join(item['access'])}"


def make_plan(connection: Connection) -> Plan:
    plan = Plan()

    def attempt(macro: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """Jinja can't catch an error, and one feed's faulty SQL must not hide the rest."""
        from dbt_common.exceptions import DbtRuntimeError

        try:
            return {"value": macro(*arguments)}
        except DbtRuntimeError as error:
            return {"error": plain_error(error.msg)}

    def report(part: str, items: list[Any]) -> None:
        getattr(plan, part).extend(items)

    shared = {"dbt_anchor_plan": {"attempt": attempt, "report": report}}
    with tempfile.TemporaryDirectory() as compiled:
        options = ["--threads", "1", "--indirect-selection", "empty", "--target-path", compiled]
        connection.run("compile", *options, "--select", *MODELS, shared=shared)
    plan.exposed = exposures(connection.manifest)
    return plan
