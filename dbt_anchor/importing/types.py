"""From the types in a model, which are mostly SQL Server's, to the sheet's."""

import re

from generator.sheet.types import KEY_TYPES, parse_type

SPELLINGS = {
    **dict.fromkeys(("nchar", "ntext", "varchar2", "nvarchar2", "clob", "nclob", "long varchar", "sysname"), "text"),
    **dict.fromkeys(("datetime2", "smalldatetime", "timestamp_ntz"), "timestamp"),
    **dict.fromkeys(("datetimeoffset", "timestamp_tz", "timestamp_ltz"), "timestamptz"),
    "bit": "boolean",
    "money": "numeric(19,4)",
    "smallmoney": "numeric(10,4)",
    "uniqueidentifier": "uuid",
    "variant": "json",
}


def sheet_type(data_range: str) -> str | None:
    """None if the sheet has nothing like it."""
    spelling = re.sub(r"^number\b", "numeric", " ".join(data_range[:100].lower().split()))
    bare = re.sub(r" ?\((max|\d+( char| byte)?)\)", "", spelling)
    try:
        return parse_type(spelling if bare in ("numeric", "decimal") else SPELLINGS.get(bare, bare))
    except ValueError:
        return None


def key_type(data_range: str) -> str | None:
    """None if its values can't be a key as they are."""
    type_ = sheet_type(data_range) or ""
    if re.fullmatch(r"numeric\((\d|1[0-8]),0\)", type_):
        return "bigint"
    return type_ if type_ in KEY_TYPES else None
