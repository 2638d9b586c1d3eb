"""The plugin that keeps compiled macros between runs of the real `dbt`."""

import os
import subprocess

import pytest

from tests.harness.warehouse import DBT


@pytest.fixture
def greet(tmp_path):
    """Runs a macro of a package that has this one's name, and another that is the project's own."""
    files = {
        "dbt_project.yml": "name: own\nprofile: own",
        "profiles.yml": "own: {target: dev, outputs: {dev: {type: duckdb}}}",
        "macros/greet.sql": "{% macro greet() %}{{ print(dbt_anchor.word() ~ ', secret') }}{% endmacro %}",
        "dbt_packages/dbt_anchor/dbt_project.yml": "name: dbt_anchor",
    }
    for folder in ("macros", "dbt_packages/dbt_anchor/macros", "tmp"):
        (tmp_path / folder).mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(word):
        macro = "{% macro word() %}{{ return('" + word + "') }}{% endmacro %}"
        (tmp_path / "dbt_packages/dbt_anchor/macros/word.sql").write_text(macro)
        environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
        command = [DBT, "run-operation", "greet", "--quiet"]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout) == (0, f"{word}, secret\n"), done.stdout + done.stderr

    return run


def test_a_compiled_macro_is_kept_until_its_text_changes(greet, tmp_path):
    greet("Hello")
    (kept,) = tmp_path.glob("tmp/*/dbt-anchor-*")
    assert b"secret" not in kept.read_bytes()
    written_at = kept.stat().st_mtime_ns
    greet("Hello")
    assert kept.stat().st_mtime_ns == written_at
    greet("Goodbye")
    assert b"Goodbye" in kept.read_bytes()


@pytest.mark.parametrize("size", [0, 20, 200])
def test_a_file_that_was_cut_short_is_written_again(greet, tmp_path, size):
    greet("Hello")
    (kept,) = tmp_path.glob("tmp/*/dbt-anchor-*")
    os.truncate(kept, size)
    greet("Hello")
    assert b"Hello" in kept.read_bytes()


def test_dbt_runs_on_where_the_folder_is_not_its_own(greet, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / f"tmp/_jinja2-cache-{os.getuid()}").symlink_to(tmp_path / "elsewhere")
    greet("Hello")
    assert not list((tmp_path / "elsewhere").iterdir())
