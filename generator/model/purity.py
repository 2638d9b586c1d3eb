"""Whether a mart's SQL follows from one row's paths alone, and from no clock, other row or other table.

Only then may a load leave a key alone. SQL passes if every part of it is known to be harmless.
"""

import re
from contextlib import suppress

import sqlglot
from sqlglot import exp

from generator.sheet.sql import JINJA, Sql

DIALECTS = ("postgres", "duckdb", "bigquery")
OPERATORS = (exp.Binary, exp.Unary)
NAMES_A_SCHEMA = (exp.Dot, exp.Operator)
SYNTAX = """
    AtTimeZone Between Boolean Bracket Case Cast DataType DataTypeParam Identifier If In Interval JSONPath JSONPathKey
    JSONPathRoot JSONPathSubscript Literal Null TryCast Tuple Var WeekStart
"""
FUNCTIONS = """
    Abs Ceil Coalesce Concat ConcatWs Date DateAdd DateDiff DateFromParts DateSub DateTrunc Datetime DatetimeAdd
    DatetimeDiff DatetimeSub DatetimeTrunc Day EndsWith Exp Extract Floor Greatest Hex Initcap JSONValue LastDay Least
    Left Length Ln Log Lower LowerHex MD5 MD5Digest Month Nullif Pad Quarter RegexpExtract RegexpReplace Replace Reverse
    Right Round SafeDivide Sign SplitPart Sqrt StartsWith StrPosition Substring TimeToStr Timestamp TimestampAdd
    TimestampDiff TimestampSub TimestampTrunc ToChar Translate Trim Trunc TsOrDsToDate TsOrDsToDatetime
    TsOrDsToTimestamp Upper Week Year
"""
HARMLESS = {getattr(exp, name) for name in (SYNTAX + FUNCTIONS).split()}
# One engine's functions, which sqlglot leaves unnamed when it reads them as another's.
FOREIGN_FUNCTIONS = {
    *("date_part", "date_sub", "format_date", "format_timestamp", "json_extract_string", "json_value", "make_date"),
    *("regexp_contains", "regexp_matches", "strftime", "timezone"),
}
UNITS = {"year", "quarter", "month", "week", "day", "hour", "minute", "second"}
CLOCK_TEXT = re.compile(r"\b(now|today|tomorrow|yesterday)\b", re.IGNORECASE)
PATH = "_path"


def is_pure(sql: Sql) -> bool:
    """The sheet doesn't say which engine it is for, so the SQL must be harmless in each dialect that can read it."""
    if sql.only_column:
        return True
    text = "".join(f" {PATH} " if piece.kind == "column" else piece.text for piece in sql.pieces)
    if re.search(JINJA, text, re.DOTALL):
        return False
    trees = []
    for dialect in DIALECTS:
        with suppress(sqlglot.errors.SqlglotError, RecursionError):
            trees.append(sqlglot.parse_one(f"({text})", read=dialect))
    return bool(trees) and all(_is_harmless(node) for tree in trees for node in tree.walk())


def _is_harmless(node: exp.Expr) -> bool:
    if isinstance(node, exp.Column):
        return not node.table and node.name.lower() in {PATH, *UNITS}
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in FOREIGN_FUNCTIONS
    if isinstance(node, exp.Literal):
        return not CLOCK_TEXT.search(node.name)
    if isinstance(node, OPERATORS):
        return not isinstance(node, (*NAMES_A_SCHEMA, exp.AggFunc))
    return type(node) in HARMLESS
