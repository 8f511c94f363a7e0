"""A result as JSON or CSV. Numbers that are not counts are strings, so that nothing is rounded."""

import csv
import io
import json
import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

from analytic.algebra.intervals import Interval
from analytic.algebra.real import Real
from analytic.document import Equation, Math
from analytic.export.notation import symbol_table
from analytic.export.text import inline_text
from analytic.models.expression import Expr
from analytic.results.result import Result, interval_fields
from numeric.errors import optional

SymbolTable = Callable[[], Mapping[str, str]]

_NUMBER = re.compile(r"-?(\d+(\.\d*)?([eE][-+]?\d+)?(/\d+)?|inf)")
#: Names, formulas and exact fractions stay text in a data frame, even where they look like numbers.
_TEXT_COLUMN = re.compile(
    r"(.*\.)?((at_)?rational|state|name|grammars?|community|share|expression|latex|polynomial)(\..*)?"
)


def to_json(result: Result, *, symbols: Mapping[str, str] | None = None) -> str:
    """The result's fields. `symbols` renames symbols in the field `latex`."""
    return json.dumps(_plain(result.data(), _notation(result, symbols)), indent=2) + "\n"


def to_csv(
    result: Result, *, symbols: Mapping[str, str] | None = None, delimiter: str = ","
) -> str:
    """A row for each of the result's records. Nested fields get columns such as `basin.0.low`."""
    columns, rows = _table(result, symbols)
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(spreadsheet_safe, columns))
    writer.writerows([_csv_cell(row.get(name)) for name in columns] for row in rows)
    return out.getvalue()


def to_frame(result: Result, floats: bool) -> Any:
    """The table of `to_csv` in pandas. With `floats`, a column of numbers is made of floats."""
    pandas, (columns, rows) = optional("pandas"), _table(result, None)
    table = {name: [row.get(name) for row in rows] for name in columns}
    for name, cells in table.items() if floats else ():
        known = [cell for cell in cells if cell is not None]
        are_numbers = all(isinstance(cell, str) and _NUMBER.fullmatch(cell) for cell in known)
        if known and are_numbers and not _TEXT_COLUMN.fullmatch(name):
            table[name] = [float("nan") if cell is None else _float(cell) for cell in cells]
    return pandas.DataFrame(table)


def _float(text: str) -> float:
    top, _, bottom = text.partition("/")
    return float(Decimal(top) / Decimal(bottom)) if bottom else float(top)


def _csv_cell(value: Any) -> str:
    return json.dumps(value) if isinstance(value, int) else spreadsheet_safe(value or "")


def _table(
    result: Result, symbols: Mapping[str, str] | None
) -> tuple[list[str], list[dict[str, Any]]]:
    """The names of the columns, and the rows."""
    notation = _notation(result, symbols)
    rows = [dict(_flattened(_plain(record, notation), "")) for record in result.data_rows()]
    names = dict.fromkeys(name for row in rows for name in row)
    parents = {name.rsplit(".", n)[0] for name in names for n in range(1, name.count(".") + 1)}
    # A field that is null in one record and nested in another needs only its nested columns.
    kept = [n for n in names if n not in parents or any(r.get(n) is not None for r in rows)]
    return kept, rows


def spreadsheet_safe(cell: str) -> str:
    """`cell`, with an apostrophe in front if a spreadsheet would run it as a formula.

    >>> spreadsheet_safe("=1+1"), spreadsheet_safe("-1.5e-3")
    ("'=1+1", '-1.5e-3')
    """
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(cell) else cell


def _notation(result: Result, symbols: Mapping[str, str] | None) -> SymbolTable:
    return cache(lambda: symbol_table(result.document(), symbols))


def _plain(value: Any, notation: SymbolTable) -> Any:
    """`value` in JSON's own types."""
    match value:
        case None | bool() | str():
            return value
        case numbers.Integral():
            return int(value) if abs(int(value)) < 2**53 else inline_text(int(value))
        case Real():
            return value.decimal()
        case Interval():
            return interval_fields(value)
        case Mapping():
            return _object(value, notation)
        case list() | tuple():
            return [_plain(item, notation) for item in value]
        case Math():
            from analytic.export.printers import parsable

            return parsable(_in_sympy(value))
        case Fraction() | float():
            return inline_text(value)
    return _plain(value.tolist(), notation) if hasattr(value, "tolist") else inline_text(value)


def _object(fields: Mapping[Any, Any], notation: SymbolTable) -> dict[str, Any]:
    plain = {str(name): _plain(value, notation) for name, value in fields.items()}
    if formulas := [_in_sympy(math) for value in fields.values() for math in _formulas(value)]:
        from analytic.export.printers import symbol_names

        plain.setdefault("symbols", symbol_names(formulas))
    first = next((value for value in fields.values() if isinstance(value, Math)), None)
    if first is not None and "latex" not in plain:
        from analytic.export.mathematics import aligned

        plain["latex"] = aligned(Equation(None, first), notation())
    return plain


def _formulas(value: Any) -> Iterator[Math]:
    """The formulas in a field, or in its lists."""
    if isinstance(value, Math):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _formulas(item)


def _in_sympy(math: Math) -> Any:
    expression = math.expression
    return expression.to_sympy() if isinstance(expression, Expr) else expression


def _flattened(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if name.rpartition(".")[2] == "symbols" and isinstance(value, list):
        yield name, " ".join(value)
    elif value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, value if isinstance(value, int) else value or None
