"""Spares dbt the work that it would repeat in every test. None of this changes what a macro does.

Run as a script, this is dbt with the same shortcuts. The installed package and the scheduler's tasks are tested
without them.
"""

import gc
import hashlib
import marshal
import os
import pickle
import sys
import tempfile
import time
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import jinja2

CACHE = Path(__file__).resolve().parents[2] / ".pytest_cache" / "dbt"
VERSIONS = (
    sys.version,
    *map(version, ("dbt-core", "dbt-adapters", "dbt-common", "dbt-duckdb", "dbt-postgres", "jinja2")),
)
# Every statement fires these, and only a debug log shows them.
CHATTER = {"ConnectionUsed", "ConnectionReused", "NewConnectionOpening", "SQLCommit", "SQLQuery", "SQLQueryStatus"}
recalled = {}
# dbt makes objects by the million, and with the default threshold a third of its time goes on looking for cycles.
gc.set_threshold(300_000)


def remembered(key, compute, codec=pickle):
    """A fresh copy of what `compute` gave for this key, in any process. The key holds all that the result rests on."""
    if key not in recalled:
        file = CACHE / hashlib.sha256(repr((VERSIONS, key)).encode()).hexdigest()
        if not file.exists():
            content = codec.dumps(compute())
            with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as draft:
                draft.write(content)
            os.replace(draft.name, file)
        recalled[key] = file.read_bytes()
    return codec.loads(recalled[key])


def compile_each_template_once():
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    def compile_(environment, source, *_names):
        key = ("template", type(environment).__name__, environment.undefined is jinja2.Undefined, source)
        return remembered(key, partial(jinja2.Environment.compile, environment, source), marshal)

    MacroFuzzEnvironment.compile = compile_


def parse_each_macro_once():
    from dbt.parser import manifest
    from dbt.parser.macros import MacroParser

    parse_file, find_calls = MacroParser.parse_unparsed_macros, manifest.statically_extract_macro_calls

    def macros_in(parser, file):
        key = ("macros", file.package_name, file.path, file.raw_code)
        macros = remembered(key, lambda: list(parse_file(parser, file)))
        for macro in macros:
            macro.created_at = time.time()  # dbt looks for calls only in those that are new
        return macros

    def calls_in(source, *context):
        if "adapter.dispatch" in source:  # what this calls depends on the engine
            return find_calls(source, *context)
        return remembered(("calls", source), partial(find_calls, source, *context))

    MacroParser.parse_unparsed_macros, manifest.statically_extract_macro_calls = macros_in, calls_in


def derive_each_schema_once():
    from dbt_common.dataclass_schema import dbtClassMixin

    derive = dbtClassMixin.json_schema.__func__

    @cache
    def json_schema(cls):
        return remembered(("schema", cls.__module__, cls.__qualname__), partial(derive, cls))

    dbtClassMixin.json_schema = classmethod(json_schema)


def bind_macros_quickly():
    """dbt binds every macro anew to each context, of which a model has several."""
    from dbt.clients.jinja import MacroGenerator
    from dbt.context.macros import MacroNamespace, MacroNamespaceBuilder

    def bind(self, macro, context=None, node=None, stack=None):
        self.macro, self.context, self.node, self.stack = macro, context, node, stack

    def add_package(builder, macros, context):
        bound = {macro.name: MacroGenerator(macro, context, builder.node, builder.thread_ctx) for macro in macros}
        if not bound:
            return
        package = next(iter(macros)).package_name
        if package in builder.internal_package_names:
            builder.internal_packages[package] = bound
            return
        builder.packages[package] = bound
        if package == builder.search_package:
            builder.locals.update(bound)
        elif package == builder.root_package:
            builder.globals.update(bound)

    def look_up(namespace, name):
        if not hasattr(namespace, "flat"):
            namespace.flat = {}
            for names in reversed(list(namespace._search_order())):
                namespace.flat.update(names)
        return namespace.flat[name]

    MacroGenerator.__init__, MacroNamespaceBuilder.add_macros, MacroNamespace.__getitem__ = bind, add_package, look_up
    MacroNamespace.keys = MacroNamespace._keys


def drop_unread_events():
    from dbt_common.events.base_types import EventLevel
    from dbt_common.events.event_manager import EventManager

    fire = EventManager.fire_event

    def fire_if_read(manager, event, *arguments, **options):
        if type(event).__name__ not in CHATTER or any(log.level == EventLevel.DEBUG for log in manager.loggers):
            fire(manager, event, *arguments, **options)

    EventManager.fire_event = fire_if_read


def take_shortcuts():
    from dbt_common.behavior_flags import BehaviorFlagRendered
    from dbt_common.tests import enable_test_caching

    CACHE.mkdir(parents=True, exist_ok=True)
    enable_test_caching()
    compile_each_template_once()
    parse_each_macro_once()
    derive_each_schema_once()
    bind_macros_quickly()
    drop_unread_events()
    # For each of its flags, on each run, dbt finds the source file of every frame of the stack.
    BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt")
    gc.freeze()


if __name__ == "__main__":
    take_shortcuts()
    from dbt.cli.main import cli

    cli()
