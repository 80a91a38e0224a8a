"""Turns files and documents into values to capture (docs/values.md).

By default the result is a hash with a few counts. With `content=True` it is the content itself,
so that a review shows what moved.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib import import_module
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

from .errors import NightwardError

__all__ = ["from_docx", "from_file", "from_pdf", "from_text", "from_xlsx"]

# python-docx leaves this text out of a paragraph's, and such paragraphs out of the document's.
_WRAPPED_TEXT = (
    ".//w:t[ancestor::w:sdt or ancestor::w:ins or ancestor::w:moveTo or ancestor::w:fldSimple"
    " or ancestor::w:smartTag or ancestor::w:customXml][not(ancestor::w:txbxContent)]"
)


class _Result(dict[str, Any]):
    """A result with keys that releases up to 0.4.0 lacked. The encoder passes on its notes."""

    notes: list[str]


def from_file(path: str | PathLike[str], *, content: bool = False) -> dict[str, Any]:
    """The raw bytes of any file."""
    data = _existing(path).read_bytes()
    if content:
        return {"bytes": data}
    return {"sha256": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}


def from_text(
    path: str | PathLike[str],
    encodings: Sequence[str] = ("utf-8", "cp949"),
    *,
    content: bool = False,
) -> dict[str, Any]:
    """A text file in the first of `encodings` that fits, whatever its BOM and line ends."""
    data = _existing(path).read_bytes()
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if content:
            return {"encoding": encoding, "text": text}
        lines = text.removesuffix("\n").count("\n") + 1 if text else 0
        return {
            "encoding": encoding,
            "chars": len(text),
            "lines": lines,
            "text_sha256": _hash(text),
        }
    return {"encoding": "unknown", **from_file(path, content=content)}


def from_pdf(path: str | PathLike[str], *, content: bool = False) -> dict[str, Any]:
    """The text of a PDF, without its layout and metadata."""
    file = _existing(path)
    reader = _library("pypdf", "pypdf").PdfReader(str(file))
    pages = [page.extract_text() or "" for page in reader.pages]
    if content:
        return {"pages": pages}
    text = "\n".join(pages)
    return {"pages": len(pages), "text_chars": len(text), "text_sha256": _hash(text)}


def from_docx(path: str | PathLike[str], *, content: bool = False) -> dict[str, Any]:
    """The paragraphs and tables in the body of a Word document."""
    file = _existing(path)
    document = _library("docx", "python-docx").Document(str(file))
    paragraphs = [paragraph.text for paragraph in document.paragraphs]
    tables = list(map(_word_table, document.tables))
    wrapped = [node.text or "" for node in document.element.body.xpath(_WRAPPED_TEXT)]
    result = (
        {"paragraphs": paragraphs, "tables": tables}
        if content
        else _word_summary(paragraphs, tables)
    )
    if not wrapped:
        return result
    note = "the text in a document's fields, content controls and tracked insertions"
    if content:
        return _adding(result, "field_text", wrapped, note)
    return _adding(result, "field_text_sha256", _hash("\0".join(wrapped)), note)


def _word_summary(paragraphs: list[str], tables: list[dict[str, Any]]) -> dict[str, Any]:
    text = "\n".join(paragraphs)
    # With their addresses, so that text that moves to another cell counts. No paragraph holds NUL.
    hashed = f"{text}\0{json.dumps(tables)}" if tables else text
    return {
        "paragraphs": len(paragraphs),
        "tables": len(tables),
        "text_chars": len(text) + sum(map(len, _cell_texts(tables))),
        "text_sha256": _hash(hashed),
    }


def from_xlsx(path: str | PathLike[str], *, content: bool = False) -> dict[str, Any]:
    """The cells of an Excel workbook."""
    file = _existing(path)
    load = _library("openpyxl", "openpyxl").load_workbook
    if content:
        written, computed = load(str(file)), load(str(file), data_only=True)
        cells = {sheet.title: _excel_cells(sheet, computed[sheet.title]) for sheet in written}
        return {"sheet_order": list(cells), "sheets": cells}
    digest = hashlib.sha256()
    sheets = {}
    undeclared = []
    with closing(load(str(file), read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            rows = 0
            for row in sheet.iter_rows(values_only=True):
                digest.update(repr(row).encode())
                rows += 1
            sheets[sheet.title] = {"rows": rows, "cols": sheet.max_column}
            undeclared += _undeclared_cells(sheet)
    summary: dict[str, Any] = {"sheets": sheets, "content_sha256": digest.hexdigest()}
    if _needs_order(sheets):
        summary = _adding(summary, "sheet_order", list(sheets), "the order of a workbook's sheets")
    if undeclared:
        note = "the cells outside a sheet's declared size"
        summary = _adding(summary, "undeclared_sha256", _hash("\0".join(undeclared)), note)
    return summary


def _needs_order(sheets: dict[str, dict[str, Any]]) -> bool:
    """Whether it takes the order of the sheets to tell which of the hashed rows are whose.

    A row's length tells the width of its sheet. Sheets of one width are taken to be in the order of
    their titles, so that the results for most workbooks stay those of nightward 0.3.4.
    """
    filled = {title: size["cols"] for title, size in sheets.items() if size["rows"]}
    return any(
        first > second and (filled[first] == filled[second] or None in filled.values())
        for first, second in combinations(filled, 2)
    )


def _undeclared_cells(sheet: Any) -> list[str]:
    """Some programs declare too small a size for a sheet, and openpyxl reads no further."""
    height, width = sheet.max_row, sheet.max_column
    if height is None or width is None:
        return []
    sheet.reset_dimensions()
    return [
        repr((sheet.title, row, column, value))
        for row, values in enumerate(sheet.iter_rows(values_only=True), start=1)
        for column, value in enumerate(values, start=1)
        if value is not None and (row > height or column > width)
    ]


def _word_table(table: Any) -> dict[str, Any]:
    cells = {}
    for row_number, row in enumerate(table.rows, start=1):
        for column_number, cell in enumerate(row.cells, start=1):
            nested = list(map(_word_table, cell.tables))
            address = f"{_column_letters(column_number)}{row_number}"
            cells[address] = {"text": cell.text, "tables": nested} if nested else cell.text
    return cells


def _cell_texts(tables: list[dict[str, Any]]) -> Iterator[str]:
    for table in tables:
        for cell in table.values():
            if isinstance(cell, str):
                yield cell
            else:
                yield cell["text"]
                yield from _cell_texts(cell["tables"])


def _column_letters(number: int) -> str:
    before, letter = divmod(number - 1, 26)
    return (_column_letters(before) if before else "") + chr(ord("A") + letter)


def _excel_cells(written: Any, computed: Any) -> dict[str, Any]:
    cells = {}
    for row in written.iter_rows():
        for cell in row:
            if cell.data_type == "f":
                # A workbook that Excel never opened has no results, so the formula counts too.
                formula = cell.value if isinstance(cell.value, str) else _range_formula(cell.value)
                result = computed[cell.coordinate].value
                cells[cell.coordinate] = {"formula": formula, "value": result}
            elif cell.value is not None:
                cells[cell.coordinate] = cell.value
    return cells


def _range_formula(formula: Any) -> dict[str, Any]:
    """An array or data table formula, which openpyxl gives as an object."""
    return {name: part for name, part in vars(formula).items() if part is not None}


def _adding(result: dict[str, Any], key: str, value: object, note: str) -> dict[str, Any]:
    longer = _Result({**result, key: value})
    longer.notes = [*getattr(result, "notes", ()), note]
    return longer


def _existing(path: str | PathLike[str]) -> Path:
    file = Path(path)
    if not file.is_file():
        raise NightwardError(f"there is no file at {file}: write it before capturing it")
    return file


def _library(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise NightwardError(
            f"reading this document needs {package}: run `pip install 'nightward-gate[docs]'`"
        ) from None


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
