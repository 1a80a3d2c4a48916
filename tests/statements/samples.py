"""Small ledgers, and ways to look at what comes of them."""

import pypdfium2

from domain.statements.reader import read
from domain.statements.rules.documents import post
from sandbox.demo.statements import ZONE

HEADER = "customer,document,date,type,amount,discount,refers_to"
FIGURES = ("opening", "sales", "returns", "received", "cashReceived", "refunds", "adjustments", "closing")


def ledger(*rows, header=HEADER):
    return "\n".join((header, *rows))


def postings(*rows):
    return post(filed.document for filed in read(ledger(*rows).encode(), ZONE).documents)


def yuan_figures(statement):
    return {name: statement[name] / 100 for name in FIGURES if statement[name]}


def pages_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]
