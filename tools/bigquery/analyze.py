"""Type-checks jobs with ZetaSQL. Reads one as JSON from each line, and answers with a line of objections."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from zetasql import types
from zetasql.api import Analyzer, ASTNodeVisitor, CatalogBuilder, Parser, TableBuilder
from zetasql.core.exceptions import ServerError

LANGUAGE = types.LanguageOptions.maximum_features()
LANGUAGE.product_mode = types.ProductMode.PRODUCT_EXTERNAL
LANGUAGE.enabled_language_features.append(types.LanguageFeature.FEATURE_ALTER_COLUMN_SET_DATA_TYPE)
KINDS = {"INTEGER": "INT64", "FLOAT": "DOUBLE", "FLOAT64": "DOUBLE", "BOOLEAN": "BOOL"}
# The analyzer parses these, and can check only the statements inside them.
SCRIPTING = re.compile(r"AST(VariableDeclaration|BeginEndBlock|IfStatement|SingleAssignment|RaiseStatement)")
accepted: set[str] = set()


def statements(script: str) -> Iterator[str]:
    """Those of a script, with each variable that a query reads replaced by a value of its type."""
    spans = []

    def visit(visitor: Any, node: Any) -> None:
        if SCRIPTING.fullmatch(type(node).__name__):
            visitor.descend(node)
        else:
            spans.append((node.parse_location_range.start, node.parse_location_range.end))

    type("Finder", (ASTNodeVisitor,), {"visit_ASTStatement": visit})().visit(Parser(LANGUAGE).parse_script(script))
    variables = ", ".join(
        f"cast(null as {kind}) as {name}" for name, kind in re.findall(r"(?m)^declare (\w+) (\w+)", script)
    )
    for start, end in spans:
        text = script.encode()[start or 0 : end].decode()
        yield f"{text} from (select {variables})" if variables and re.fullmatch(r"select [\w, ]+", text) else text


def catalog_of(tables: dict[str, list[tuple[str, str]]]) -> Any:
    """Each dataset is a catalog of its own, so that a table's last name is its alias, as on BigQuery."""
    datasets: dict[str, Any] = {}
    for path, columns in tables.items():
        dataset, _, name = path.rpartition(".")
        table = TableBuilder(name)
        for column, kind in columns:
            table.add_column(column, getattr(types.TypeKind, f"TYPE_{KINDS.get(kind, kind)}"))
        datasets.setdefault(dataset, CatalogBuilder(dataset)).add_table(table.build())
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=LANGUAGE)
    catalog = CatalogBuilder("warehouse").with_builtin_functions(functions).build()
    catalog.catalog.extend(dataset.build() for dataset in datasets.values())
    return catalog


def objections(job: dict[str, Any]) -> Iterator[str]:
    script = re.sub(r"`([^`]+)`\.`([^`]+)`\.`([^`]+)`", r"`\1.\2`.`\3`", job["sql"])
    script = re.sub(r"(?<!distinct )\bfrom (\w+)\.(\w+)", r"from `local.\1`.\2", script)
    analyzer = Analyzer(types.AnalyzerOptions(language_options=LANGUAGE), catalog_of(job["tables"]))
    try:
        found = list(statements(script))
    except ServerError as error:
        yield f"{error}\n{script}"
        return
    for statement in found:
        is_on_state = re.match(
            r"(begin|commit|rollback|select is_first|(update|create table if not exists) `[^`]*_state`\.`state_)",
            statement,
        )
        shape = re.sub(r"`[^`]*`|'(\\.|[^'])*'|\d+", "", statement) if is_on_state else statement + str(job["tables"])
        if shape not in accepted:
            try:
                analyzer.analyze_statement(statement)
                accepted.add(shape)
            except ServerError as error:
                yield f"{error}\n{statement}"


for line in sys.stdin:
    print(json.dumps(list(objections(json.loads(line)))), flush=True)
