"""Hashes and counts here are what nightward 0.3.4 returns for the same files."""

import datetime
import json
import sys
import zipfile

import docx
import openpyxl
import pytest
from sample_documents import write_docx, write_pdf, write_xlsx

from nightward import adapters
from nightward._values import encode, encode_with_notes
from nightward.errors import NightwardError

BINARY = b"\xff\xff\x80"
BINARY_HASH = "a5560016a3fb7f6802f03b0c3936d1f1b04b6317884b7f59d34fd26a8ddfd8de"
TEXTS = {
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855": (b"", "utf-8", 0, 0),
    "01ba4719c80b6fe911b091a7c05124b64eeece964e09c058ef8f9805daca546b": (b"\n", "utf-8", 1, 1),
    "ea7fb08b7a2dc4619ffb7c7bb38d95a2047935fa165d71b12efd3852a2e6d0cc": (
        (b"a\r\nb\rc", "utf-8", 5, 3)
    ),
    "23a5bda65f8d86e9e0688eacb04950fd42ce86fe7e90c4d193a2559ed7e2abcf": (
        ("\ufeff\ufeffé\n\n".encode(), "utf-8", 4, 2)
    ),
    "795aefa79482d1a2e2681c3a0134c15b4f164e66ff8964ffa3f3b63072d8f6f7": (
        ("서울\n".encode("cp949"), "cp949", 3, 1)
    ),
    "876840bc4f8d1cfb8323cb46d9aee522ad204667afb324aef368aab6f5526a42": (
        ("a\u2028b\x0c".encode(), "utf-8", 4, 1)
    ),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "document"


@pytest.mark.parametrize("digest", TEXTS, ids=lambda digest: digest[:8])
def test_text_gives_the_old_result(file, digest):
    data, encoding, chars, lines = TEXTS[digest]
    file.write_bytes(data)
    assert adapters.from_text(file) == {
        "encoding": encoding,
        "chars": chars,
        "lines": lines,
        "text_sha256": digest,
    }


def test_bytes_give_the_old_result(file):
    file.write_bytes(BINARY)
    assert adapters.from_file(str(file)) == {"sha256": BINARY_HASH, "size_bytes": 3}
    assert adapters.from_text(file) == {"encoding": "unknown", **adapters.from_file(file)}


def test_the_content_of_text_and_of_bytes(file):
    file.write_bytes(b"\xef\xbb\xbfa\r\nb")
    assert adapters.from_text(file, content=True) == {"encoding": "utf-8", "text": "a\nb"}
    file.write_bytes(BINARY)
    assert adapters.from_file(file, content=True) == {"bytes": BINARY}
    assert adapters.from_text(file, content=True) == {"encoding": "unknown", "bytes": BINARY}
    assert adapters.from_text(file, ["latin-1"], content=True)["text"] == "ÿÿ\x80"


@pytest.mark.parametrize("author", ["a", "b"])
def test_a_pdf_gives_the_old_result_whatever_its_metadata(file, author):
    assert adapters.from_pdf(write_pdf(file, author=author)) == {
        "pages": 2,
        "text_chars": 21,
        "text_sha256": "ad9ed5a5e47878e4ae1c0cac0e3b90c267059892bae59441233ccea9b3cbb5db",
    }


def test_the_content_of_a_pdf_is_its_text_by_page(file):
    assert adapters.from_pdf(write_pdf(file), content=True) == {
        "pages": ["Invoice 7", "Total 12.50"]
    }


def test_a_word_file_without_tables_gives_the_old_result(file):
    assert adapters.from_docx(write_docx(file)) == {
        "paragraphs": 3,
        "tables": 0,
        "text_chars": 21,
        "text_sha256": "675f6c31b30e94c81478f2a2beefbf720f71b050e62c850b02a855aa14397e40",
    }


def test_the_text_and_the_place_of_every_word_cell_count(file):
    tables = [
        ([["a", "b"]], None),
        ([["a", "c"]], None),
        ([["b", "a"]], None),
        ([["ab", ""]], None),
        ([["a"], ["b"]], None),
        ([["a", "b"]], "x"),
        ([["a", "b"]], "y"),
    ]
    hashes = {adapters.from_docx(write_docx(file, *table))["text_sha256"] for table in tables}
    assert len(hashes) == len(tables)


def test_the_content_of_a_word_file_has_cells_by_address(file):
    write_docx(file, [["a", "b"], ["c", ""]], nested="x")
    assert adapters.from_docx(file, content=True) == {
        "paragraphs": ["Dear café,", "", "Pay soon."],
        "tables": [
            {"A1": {"text": "a\n", "tables": [{"A1": "x"}]}, "B1": "b", "A2": "c", "B2": ""}
        ],
    }


def test_a_workbook_gives_the_old_result(tmp_path):
    assert adapters.from_xlsx(write_xlsx(tmp_path / "a.xlsx")) == {
        "sheets": {
            "Prices": {"rows": 2, "cols": 4},
            "Empty": {"rows": 0, "cols": 1},
            "Far": {"rows": 3, "cols": 3},
        },
        "content_sha256": "c2ca4aab49d170dcabba867945eac40cf89a71d39765f2b8f62ca852d4ff71c6",
    }


def test_the_content_of_a_workbook_has_cells_and_formulas_by_address(tmp_path):
    assert adapters.from_xlsx(write_xlsx(tmp_path / "a.xlsx"), content=True) == {
        "sheet_order": ["Prices", "Empty", "Far"],
        "sheets": {
            "Prices": {
                "A1": 1,
                "B1": "é",
                "D1": 2.5,
                "A2": True,
                "B2": datetime.datetime(2024, 1, 2, 3, 4, 5),
                "C2": {"formula": "=D1*2", "value": None},
            },
            "Empty": {},
            "Far": {"C3": "x"},
        },
    }


@pytest.mark.parametrize("name", adapters.__all__)
def test_a_missing_file_is_named(file, name):
    with pytest.raises(NightwardError, match=r"there is no file at .*document"):
        getattr(adapters, name)(file)


@pytest.mark.parametrize(
    ("name", "module"), [("from_pdf", "pypdf"), ("from_docx", "docx"), ("from_xlsx", "openpyxl")]
)
def test_a_missing_library_names_the_extra(file, monkeypatch, name, module):
    file.touch()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(NightwardError, match=r"pip install 'nightward-gate\[docs\]'"):
        getattr(adapters, name)(file)


def test_a_streamed_workbook_declares_no_width(tmp_path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("S")
    for row in ([1], [1, 2, 3], [1, 2]):
        sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    assert adapters.from_xlsx(tmp_path / "b.xlsx") == {
        "sheets": {"S": {"rows": 3, "cols": None}},
        "content_sha256": "9b4e4d97a53b72051e74f3ca30b57926f5fb6034604e2044d550528877fa1716",
    }


def workbook_result(tmp_path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "c.xlsx")
    return adapters.from_xlsx(tmp_path / "c.xlsx")


def test_rows_that_move_to_another_sheet_change_the_result(tmp_path):
    texts = [
        encode(
            workbook_result(tmp_path, [(first, [[1]] * cut), (second, [[1]] * (2 - cut) + [[2]])])
        )
        for first, second in ("AB", "BA")
        for cut in (1, 2)
    ] + [
        encode(workbook_result(tmp_path, [(first, [[1]]), (second, [[2]])]))
        for first, second in ("AB", "BA")
    ]
    assert len({json.dumps(json.loads(text), sort_keys=True) for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("sheets", "is_needed"),
    [
        ([("Income", [[900]]), ("Costs", [[100]])], True),
        ([("Costs", [[100]]), ("Income", [[900]])], False),
        ([("Income", [[900, 1]]), ("Costs", [[100]])], False),
        ([("Income", [[900]]), ("Costs", [])], False),
    ],
)
def test_the_order_of_sheets_is_added_only_where_it_is_needed(tmp_path, sheets, is_needed):
    result = workbook_result(tmp_path, sheets)
    notes = ["the order of a workbook's sheets"] if is_needed else []
    assert ("sheet_order" in result, list(encode_with_notes(result)[1])) == (is_needed, notes)


def test_cells_outside_the_declared_size_of_a_sheet_count(tmp_path):
    results = []
    for price in (1, 2):
        whole, cut = write_xlsx(tmp_path / "whole.xlsx", price), tmp_path / "cut.xlsx"
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(cut, "w") as target:
            for name in source.namelist():
                target.writestr(name, source.read(name).replace(b'ref="A1:D2"', b'ref="A1"'))
        results.append(adapters.from_xlsx(cut))
    assert results[0]["content_sha256"] == results[1]["content_sha256"]
    assert results[0] != results[1]


@pytest.mark.parametrize("wrapper", ["w:sdt", "w:ins", "w:fldSimple"])
def test_text_in_the_fields_of_a_word_file_counts(file, wrapper):
    hashes = []
    for text in ("100", "900"):
        document = docx.Document()
        paragraph = document.add_paragraph("Total: ")
        field = docx.oxml.OxmlElement(wrapper)
        field.append(paragraph.add_run(text)._r)
        paragraph._p.append(field)
        document.save(file)
        assert adapters.from_docx(file, content=True)["field_text"] == [text]
        hashes.append(adapters.from_docx(file))
    assert hashes[0] != hashes[1]
    assert encode_with_notes(hashes[0])[1]
