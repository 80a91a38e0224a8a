"""The hashes and counts here are what nightward 0.3.4 returns for the same documents."""

import sys
from datetime import datetime

import docx
import openpyxl
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from nightward import adapters
from nightward.errors import NightwardError


@pytest.fixture
def write(tmp_path):
    def write(data):
        (tmp_path / "file").write_bytes(data)
        return tmp_path / "file"

    return write


@pytest.fixture
def word(tmp_path):
    def word(row=None, nested=None):
        document = docx.Document()
        for text in ["Invoice", "", "Total:\t12 €"]:
            document.add_paragraph(text)
        if row:
            table = document.add_table(1, len(row))
            for cell, text in zip(table.rows[0].cells, row, strict=True):
                cell.text = text
            if nested:
                table.cell(0, 0).add_table(1, 1).cell(0, 0).text = nested
        document.save(tmp_path / "a.docx")
        return tmp_path / "a.docx"

    return word


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    sales = book.active
    sales.title = "Sales"
    sales.append([1, "a", None, 2.5])
    sales["A3"] = "=A1+1"
    sales["B7"] = datetime(2024, 1, 2, 3, 4)
    book.create_sheet("Empty")
    book.create_sheet("Offset")["C3"] = True
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


@pytest.fixture
def pdf(tmp_path):
    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    font = named(
        Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica")
    )
    writer = pypdf.PdfWriter()
    for text in ["Total 12", None, "Thanks"]:
        page = writer.add_blank_page(200, 200)
        if text:
            page.update(named(Resources=named(Font=named(F1=font))))
            content = DecodedStreamObject()
            content.set_data(f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET".encode())
            page.replace_contents(content)
    writer.write(tmp_path / "a.pdf")
    return tmp_path / "a.pdf"


def test_a_file_is_hashed_raw(write):
    file = write("서울\r\n".encode("cp949"))
    assert adapters.from_file(file) == {
        "sha256": "00ad385f7925a3f9596c6917f7f8fa6a8fabf1934ff3f123a76fb67927b36aae",
        "size_bytes": 6,
    }
    assert adapters.from_file(file, content=True) == {"bytes": file.read_bytes()}


@pytest.mark.parametrize(
    ("data", "encoding", "chars", "lines", "sha256"),
    [
        (b"", "utf-8", 0, 0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
        (
            "\ufeff\ufeffa\r\nb\rc".encode(),
            *("utf-8", 6, 3, "1a436bdf3c8e6803688ebf5a0492d0957d0b4f16306074734f3a4f038f05a736"),
        ),
        (
            "서울\r\n".encode("cp949"),
            *("cp949", 3, 1, "795aefa79482d1a2e2681c3a0134c15b4f164e66ff8964ffa3f3b63072d8f6f7"),
        ),
    ],
)
def test_text_is_hashed_without_its_bom_and_line_ends(write, data, encoding, chars, lines, sha256):
    expected = {"encoding": encoding, "chars": chars, "lines": lines, "text_sha256": sha256}
    assert adapters.from_text(write(data)) == expected


def test_text_in_no_known_encoding_is_hashed_raw(write):
    assert adapters.from_text(write(b"\xff\xff\xff")) == {
        "encoding": "unknown",
        "sha256": "5ae7e6a42304dc6e4176210b83c43024f99a0bce9a870c3b6d2c95fc8ebfb74c",
        "size_bytes": 3,
    }


def test_text_content(write):
    file = write("a\r\nb".encode("utf-16"))
    expected = {"encoding": "utf-16", "text": "a\nb"}
    assert adapters.from_text(file, ["utf-16"], content=True) == expected


def test_pdf(pdf):
    assert adapters.from_pdf(pdf) == {
        "pages": 3,
        "text_chars": 16,
        "text_sha256": "911d2243b456e795da3f10613d7764b58ae26671dff2ee880802565039ba0b6c",
    }
    assert adapters.from_pdf(pdf, content=True) == {"pages": ["Total 12", "", "Thanks"]}


def test_a_word_document_without_tables_keeps_its_hash(word):
    assert adapters.from_docx(word()) == {
        "paragraphs": 3,
        "tables": 0,
        "text_chars": 20,
        "text_sha256": "81015d0c28c830bcfd754d052b06db96b94fa731ee1d2b34b6e716976a53b2cf",
    }


def test_every_word_cell_counts_and_so_does_its_place(word):
    tables = [(["a", "b"],), (["a", "c"],), (["ab", ""],), (["a", "b"], "x"), (["a", "b"], "y")]
    hashes = {adapters.from_docx(word(*table))["text_sha256"] for table in tables}
    assert len(hashes) == len(tables)


def test_word_content_addresses_its_cells(word):
    assert adapters.from_docx(word(["tea", "2.50"]), content=True) == {
        "paragraphs": ["Invoice", "", "Total:\t12 €"],
        "tables": [{"A1": "tea", "B1": "2.50"}],
    }
    (wide,) = adapters.from_docx(word(["x"] * 28), content=True)["tables"]
    assert list(wide)[25:] == ["Z1", "AA1", "AB1"]


def test_a_workbook_is_hashed_by_its_values(workbook):
    assert adapters.from_xlsx(workbook) == {
        "sheets": {
            "Sales": {"rows": 7, "cols": 4},
            "Empty": {"rows": 0, "cols": 1},
            "Offset": {"rows": 3, "cols": 3},
        },
        "content_sha256": "30cbe46a0acd1fa46172e8cd7a317b560a978b51c62e684ab638d43683a41c43",
    }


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


def test_workbook_content_addresses_its_cells(workbook):
    assert adapters.from_xlsx(workbook, content=True) == {
        "sheet_order": ["Sales", "Empty", "Offset"],
        "sheets": {
            "Sales": {
                "A1": 1,
                "B1": "a",
                "D1": 2.5,
                "A3": {"formula": "=A1+1", "value": None},
                "B7": datetime(2024, 1, 2, 3, 4),
            },
            "Empty": {},
            "Offset": {"C3": True},
        },
    }


@pytest.mark.parametrize("adapter", adapters.__all__)
def test_a_missing_file_is_named(adapter, tmp_path):
    with pytest.raises(NightwardError, match="absent"):
        getattr(adapters, adapter)(tmp_path / "absent")


def test_a_missing_parser_says_what_to_install(pdf, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(NightwardError, match=r"nightward-gate\[docs\]"):
        adapters.from_pdf(pdf)
