"""These tests assert almost nothing: the approved behaviors are the expectation."""

from datetime import datetime, timezone
from decimal import Decimal

import billing
import pytest

from nightward import capture

LINES = [
    billing.Line(sku="bolt", quantity=10, price="0.35", kilograms=0.013),
    billing.Line(sku="hinge", quantity=3, price="4.99", kilograms=0.21),
    billing.Line(sku="plank", quantity=7, price="12.40", kilograms=3.3),
    billing.Line(sku="glue", quantity=1, price="6.15", kilograms=0.7),
    billing.Line(sku="screw", quantity=200, price="0.04", kilograms=0.0037),
    billing.Line(sku="varnish", quantity=2, price="18.90", kilograms=1.1),
]


def place_order(country, lines=LINES):
    return billing.Order(
        buyer=billing.Customer(name="Head office", country="DE"),
        recipient=billing.Customer(name="Workshop", country=country),
        delivered_at=datetime(2025, 3, 3, 9, 30, tzinfo=timezone.utc),
        lines=lines,
    )


@pytest.fixture
def invoices():
    orders = [place_order("DE"), place_order("FR"), place_order("FR", LINES[:4])]
    return [billing.issue(order) for order in orders]


@capture(name="invoice", group="invoicing")
@pytest.mark.parametrize("country", ["DE", "FR"])
def test_invoice(country):
    order = place_order(country)
    # With the customers beside it, `payer_id` is guarded as a reference to one of them.
    return {"buyer": order.buyer, "recipient": order.recipient, "invoice": billing.issue(order)}


def test_payment(behavior, invoices):
    invoice = invoices[0]
    receipt = billing.pay(invoice, invoice.net + invoice.tax)
    behavior("paid in full", {"invoice": invoice, "receipt": receipt}, group="payments")


def test_second_payment(behavior, invoices):
    billing.pay(invoices[0], Decimal(1000))
    with pytest.raises(billing.PaymentError) as refusal:
        billing.pay(invoices[0], Decimal(1))
    behavior("paid twice", refusal.value, group="payments")


def test_reports(behavior, invoices, tmp_path):
    behavior("revenue", billing.revenue(invoices), group="reports")
    behavior("export", billing.export(invoices, tmp_path), group="reports")
