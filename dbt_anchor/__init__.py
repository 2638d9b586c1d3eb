"""The command line, and a folder for each job that it adds to the generator."""

from contextlib import suppress


def __getattr__(name: str) -> list[type]:
    """dbt asks every installed module whose name starts with `dbt_` for its `plugins`. Only that imports dbt."""
    if name == "plugins":
        with suppress(ImportError):  # a dbt whose insides have moved runs without the plugin
            from dbt_anchor.macro_cache import MacroCache

            return [MacroCache]
    raise AttributeError(name)
