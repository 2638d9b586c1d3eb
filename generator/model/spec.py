"""The names, rules and kinds in macros/spec, called from Python, so that the generator and dbt can't disagree."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2

HERE = Path(__file__).resolve().parents[1]
# The package `dbt_anchor` is inside this one when installed, and beside it in a checkout.
MACROS = HERE / "macros" if (HERE / "macros").is_dir() else HERE.parent / "macros"


def md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _load() -> SimpleNamespace:
    package, returned = SimpleNamespace(), list[Any]()

    def callable_of(macro: Callable[..., str]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            macro(*arguments)
            return returned.pop()

        return cache(call)

    names = {"dbt_anchor": package, "local_md5": md5, "return": returned.append}
    environment = jinja2.Environment(extensions=["jinja2.ext.do"])
    text = "\n".join((MACROS / "spec" / name).read_text(encoding="utf-8") for name in ("names.sql", "kinds.sql"))
    module = environment.from_string(text, names).module
    for name, macro in vars(module).items():
        if isinstance(macro, jinja2.runtime.Macro):
            setattr(package, name, callable_of(macro))
    return package


spec = _load()
