"""A dbt plugin that keeps this package's compiled macros between runs, as Python keeps its compiled modules.

dbt compiles each macro anew in every run, which is a third of a small load. Other packages' macros are left to dbt.
"""

from contextlib import suppress
from importlib.metadata import version
from pickle import UnpicklingError
from typing import Any

import jinja2
from dbt.plugins.manager import dbtPlugin
from dbt_common.clients.jinja import TemplateCache, catch_jinja, get_environment, template_cache
from jinja2.bccache import Bucket


class MacroCache(dbtPlugin):
    def initialize(self) -> None:
        # Jinja's folder is in the temporary one, and it refuses one that another user could write to.
        with suppress(OSError, RuntimeError):
            self.files = CompiledFiles(pattern=f"dbt-anchor-{version('dbt-common')}-{version('jinja2')}-%s")
            template_cache.get_node_template = self.template_of  # type: ignore[method-assign,assignment]

    def template_of(self, macro: Any) -> jinja2.Template:
        if macro.macro_sql not in template_cache.file_cache and macro.package_name == "dbt_anchor":
            environment = get_environment(macro)
            environment.bytecode_cache = self.files
            # Jinja takes a file only if it was compiled from this very text.
            loader = jinja2.DictLoader({macro.name: macro.macro_sql})
            with catch_jinja(macro):
                template = loader.load(environment, macro.name, environment.globals)
            template_cache.file_cache[macro.macro_sql] = template
        return TemplateCache.get_node_template(template_cache, macro)


class CompiledFiles(jinja2.FileSystemBytecodeCache):
    """Neither a damaged file nor a full disk may fail a load."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)
