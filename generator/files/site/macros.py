"""Documents the package's public macros, and hides every other one from the site."""

import re
from collections.abc import Iterable
from typing import Any

from generator.files.markup import without_html, yaml_text
from generator.model.spec import spec

DEFINITION = re.compile(
    r"(?:\{#((?:(?!#\}).)*)#\}\n)?\{%-? (macro|test|materialization) (\w+)(?:, (?:adapter=')?(\w+))?", re.DOTALL
)
ANCHOR = {"anchor": "The entity's name, such as 'customer'."}
A_TIME = "A date, an ISO time (in the project's zone unless it has one), or SQL."
# For users' own models: each one's purpose, an example and its arguments.
FOR_ANALYSTS = {
    "as_of": (
        "A subquery with the columns of an entity's `_now` view, as they were at a past time.",
        "select * from {{ dbt_anchor.as_of('customer', '2026-03-01') }} as customers",
        ANCHOR | {"time": A_TIME, "known_at": "Optional. Uses only the loads up to and including this time."},
    ),
    "changes": (
        "A subquery of each change to an entity's historized columns: `attribute`, `changed_at`, `old_value` and "
        "`new_value`, beside its id and business key.",
        "select * from {{ dbt_anchor.changes('customer', '2026-03-01', '2026-04-01') }} as changes",
        ANCHOR | {"start": f"The first time, included. {A_TIME}", "end": "The last time, excluded."},
    ),
    "local_date": (
        "SQL for the day on which an instant falls in the project's zone, on any engine.",
        "select {{ dbt_anchor.local_date('valid_from') }} as changed_on from {{ ref('customer_history') }}",
        {"time": "SQL for an instant."},
    ),
    "quoted": (
        "A column's name, quoted for the engine, with its case kept.",
        "select {{ dbt_anchor.quoted('order') }} from {{ ref('customer_now') }}",
        {"name": "The column's name."},
    ),
    "after": (
        "Makes a model wait for others without reading them.",
        "{{ dbt_anchor.after(['dim_customer']) }}",
        {"models": "The names of the models to wait for."},
    ),
    "describe": (
        "A post-hook that stores a model's descriptions and `meta.labels` in the database.",
        '{{ config(post_hook="{{ dbt_anchor.describe() }}") }}',
        {},
    ),
}
# A generated model is a call of one of these. The comment above each describes it.
MODELS = {name for kind in spec.kinds().values() for name in kind["models"]}


def macro_properties(texts: Iterable[str]) -> str:
    comments = {_name(*found[1:]): found[0] for text in texts for found in DEFINITION.findall(text)}
    return yaml_text({"version": 2, "macros": [_properties(*item) for item in sorted(comments.items())]})


def _name(kind: str, name: str, adapter: str) -> str:
    return {"macro": name, "test": f"test_{name}", "materialization": f"materialization_{name}_{adapter}"}[kind]


def _properties(name: str, comment: str) -> dict[str, Any]:
    if name in FOR_ANALYSTS:
        purpose, example, arguments = FOR_ANALYSTS[name]
        return {
            "name": name,
            "description": f"{purpose}\n\n```jinja\n{example}\n```",
            "arguments": [{"name": argument, "description": note} for argument, note in arguments.items()],
        }
    if name in MODELS:
        note = "A generated model is one call of this, and you can write the same by hand."
        return {"name": name, "description": without_html(" ".join([*comment.split(), note]))}
    return {"name": name, "config": {"docs": {"show": False}}}
