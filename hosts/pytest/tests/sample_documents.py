"""Writes small PDF, Word and Excel files."""

import datetime

import docx
import openpyxl
import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def write_pdf(path, pages=("Invoice 7", "Total 12.50"), author="a"):
    writer = pypdf.PdfWriter()
    font = _dictionary(
        Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica")
    )
    for text in pages:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(F1=font))
        stream = DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    writer.add_metadata({"/Author": author})
    writer.write(path)
    return path


def write_docx(path, rows=(), nested=None):
    document = docx.Document()
    for text in ("Dear café,", "", "Pay soon."):
        document.add_paragraph(text)
    if rows:
        table = document.add_table(len(rows), len(rows[0]))
        for row, texts in zip(table.rows, rows, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
        if nested is not None:
            table.cell(0, 0).add_table(1, 1).cell(0, 0).text = nested
    document.save(path)
    return path


def write_xlsx(path, price=2.5):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Prices"
    sheet.append([1, "é", None, price])
    sheet.append([True, datetime.datetime(2024, 1, 2, 3, 4, 5), "=D1*2"])
    workbook.create_sheet("Empty")
    workbook.create_sheet("Far")["C3"] = "x"
    workbook.save(path)
    return path
