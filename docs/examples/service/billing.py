"""Turns orders into invoices, takes payments and reports on revenue."""

import time
from datetime import datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum
from pathlib import Path
from uuid import UUID, uuid4

import pandas as pd
from pydantic import BaseModel, Field

PAYMENT_TERM = timedelta(days=30)
BULK_QUANTITY = 10
BULK_DISCOUNT = Decimal("0.05")
VAT = {"DE": Decimal("0.19"), "FR": Decimal("0.20")}


def now() -> datetime:
    return datetime.now(timezone.utc)


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


class Status(Enum):
    OPEN = "open"
    PAID = "paid"


class Customer(BaseModel):
    id: UUID = Field(default_factory=uuid4)
    name: str
    country: str


class Line(BaseModel, frozen=True):
    sku: str
    quantity: int
    price: Decimal
    kilograms: float

    def net(self) -> Decimal:
        discount = BULK_DISCOUNT if self.quantity >= BULK_QUANTITY else 0
        return cents(self.price * self.quantity * (1 - discount))


class Order(BaseModel):
    buyer: Customer
    recipient: Customer
    delivered_at: datetime
    lines: set[Line]


class Invoice(BaseModel):
    id: UUID = Field(default_factory=uuid4)
    created_at: datetime = Field(default_factory=now)
    payer_id: UUID
    country: str
    skus: list[str]
    kilograms: float
    net: Decimal
    tax: Decimal
    due_at: datetime
    status: Status = Status.OPEN


class Receipt(BaseModel):
    id: UUID = Field(default_factory=uuid4)
    invoice_id: UUID
    received_at: datetime = Field(default_factory=now)
    outstanding: Decimal


class PaymentError(Exception):
    pass


def issue(order: Order) -> Invoice:
    net, kilograms = Decimal(0), 0.0
    for line in order.lines:
        net += line.net()
        kilograms += line.kilograms * line.quantity
    return Invoice(
        payer_id=order.buyer.id,
        country=order.recipient.country,
        skus=[line.sku for line in order.lines],
        kilograms=kilograms,
        net=net,
        tax=cents(net * VAT[order.recipient.country]),
        due_at=order.delivered_at + PAYMENT_TERM,
    )


def pay(invoice: Invoice, amount: Decimal) -> Receipt:
    if invoice.status is Status.PAID:
        raise PaymentError(f"invoice {invoice.id} is already paid")
    outstanding = invoice.net + invoice.tax - amount
    if outstanding <= 0:
        invoice.status = Status.PAID
    return Receipt(invoice_id=invoice.id, outstanding=outstanding)


def revenue(invoices: list[Invoice]) -> pd.DataFrame:
    rows = [(each.country, float(each.net), each.kilograms) for each in invoices]
    frame = pd.DataFrame(rows, columns=["country", "net", "kilograms"])
    return frame.groupby("country").sum()


def export(invoices: list[Invoice], folder: Path) -> dict[str, object]:
    started = time.perf_counter()
    file = folder / "revenue.csv"
    revenue(invoices).to_csv(file)
    return {"file": file, "invoices": len(invoices), "seconds": time.perf_counter() - started}
