"""The example service is stable after one `doctor --twice --write`, and still catches bugs."""

import shutil

import pytest
from capturing import gate

from harness import REPOSITORY, Project, changes

INVOICES = ["invoice[DE]", "invoice[FR]", "paid in full"]
# A piece of one line, what it becomes, and the behaviors that this moves.
BUGS = {
    "due date moved by 27 days": ("timedelta(days=30)", "timedelta(days=3)", INVOICES),
    "discount off by one": (">= BULK_QUANTITY", "> BULK_QUANTITY", [*INVOICES, "revenue"]),
    "tax of the wrong country": ("VAT[order.recipient.", "VAT[order.buyer.", ["invoice[FR]"]),
    "wrong payer": ("payer_id=order.buyer.id", "payer_id=order.recipient.id", INVOICES[:2]),
    "receipt for no invoice": ("invoice_id=invoice.id", "invoice_id=uuid4()", ["paid in full"]),
    "exact payment stays open": ("outstanding <= 0", "outstanding < 0", ["paid in full"]),
    "weight rounded to grams": (
        "+= line.kilograms * line.quantity",
        "+= round(line.kilograms, 3) * line.quantity",
        [*INVOICES, "revenue"],
    ),
    "an item missing": (
        "line.sku for line in order.lines",
        "line.sku for line in order.lines if line.quantity > 1",
        INVOICES,
    ),
    "revenue averaged": ('"country").sum()', '"country").mean()', ["revenue"]),
    "export misnamed": ('"revenue.csv"', '"revenue.txt"', ["export"]),
}


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    service = Project(tmp_path_factory.mktemp("service"))
    shutil.copytree(REPOSITORY / "docs/examples/service", service.root, dirs_exist_ok=True)
    service.nightward("doctor", "--twice", "--write", "--rounds", "5")
    service.approve_all()
    return service.root


@pytest.fixture
def service(approved, project):
    shutil.copytree(approved, project.root, dirs_exist_ok=True)
    return project


def test_the_service_is_stable_over_twenty_runs(service):
    stored = service.committed_files()
    for seed in range(100, 120):
        status = service.run(env={"PYTHONHASHSEED": str(seed)})
        assert (status["boundary"], status["counts"]["unchanged"]) == ("intact", 6), seed
    assert (gate(service), service.committed_files()) == (0, stored)


@pytest.mark.parametrize("bug", BUGS)
def test_a_one_line_bug_closes_the_gate_while_the_tests_pass(service, bug):
    right, wrong, moved = BUGS[bug]
    source = (service.root / "billing.py").read_text(encoding="utf-8")
    assert source.count(right) == 1
    service.write("billing.py", source.replace(right, wrong))
    status = service.run(env={"PYTHONHASHSEED": "7"})
    assert (status["boundary"], changes(status)) == ("breached", dict.fromkeys(moved, "CHANGED"))
    assert gate(service) == 1
