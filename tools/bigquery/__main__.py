"""Makes the emulator's environment."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.bigquery import ENVIRONMENT, HERE, PYTHON


def python_3_13() -> str:
    own = Path(tempfile.gettempdir(), "dbt-anchor-python-3.13")
    candidates = [
        shutil.which("python3.13"),
        *Path.home().glob(".pyenv/versions/3.13*/bin/python"),
        *own.glob("bin/python"),
    ]
    for candidate in filter(None, candidates):
        if not subprocess.run([str(candidate), "-c", "import venv"], capture_output=True, check=False).returncode:
            return str(candidate)
    for conda in filter(shutil.which, ("micromamba", "mamba", "conda")):
        subprocess.run([conda, "create", "-y", "-p", own, "-c", "conda-forge", "python=3.13"], check=True)
        return str(own / "bin" / "python")
    sys.exit("The BigQuery emulator needs Python 3.13. Install it, or micromamba.")


subprocess.run([python_3_13(), "-m", "venv", "--clear", ENVIRONMENT], check=True)
subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "-r", HERE / "requirements.txt"], check=True)
# From their files, or DuckDB would download them.
for extension in ENVIRONMENT.glob("lib/*/site-packages/duckdb_extension_*/extensions/*/*.duckdb_extension"):
    subprocess.run([PYTHON, "-c", "import duckdb, sys; duckdb.install_extension(sys.argv[1])", extension], check=True)
