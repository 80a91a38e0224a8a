/** A small shop in which one edit moves something of every kind. */

import { execFileSync } from "node:child_process";
import path from "node:path";
import { Project } from "@nightward/testing/project";

export const HOSTILE_NAME = `<img src=x onerror="window.hacked=1"> & 'it' $(touch hacked) #?%`;
export const HOSTILE_VALUE = "</script><script>window.hacked=2</script><b>bold</b>\u202e";

const TESTS = `import json
import os
from decimal import Decimal

import pytest

EDITED = os.path.exists("edited")
HOSTILE = json.loads(open("hostile.json", encoding="utf-8").read())


def pick(before, after):
    return after if EDITED else before


def test_invoices(behavior):
    for n in range(36):
        lines = [{"sku": f"A-{n}{line}", "qty": line + 1, "net": 10 + n + line} for line in range(3)]
        value = {"currency": pick("EUR", "USD") if n < 24 else "GBP", "lines": lines}
        value["shipping"] = pick(4, -4) if n == 7 else 4
        behavior(f"invoice[{n:02}]", value, group="billing")


def test_prices(behavior):
    for n in range(20):
        behavior(f"price[{n:02}]", {"gross": n + pick(0.5, 0.504 if n < 5 else 0.5)}, group="pricing")


def test_stock(behavior):
    rows = [{"id": n, "item": f"part {n}", "count": 100 + n, "cost": Decimal("1.50")} for n in range(40)]
    if EDITED:
        rows[20]["count"] = 12345678901234567890
        del rows[30]
        rows.append({"id": 99, "item": "gasket", "count": 1.0, "cost": Decimal("0.20")})
    behavior("stock", {"rows": rows}, group="warehouse")
    behavior("ledger", [pick(n, n * n + 1000) for n in range(500)], group="warehouse")
    for n in range(10):
        behavior(f"shelf[{n}]", n, group="warehouse")


def test_search(behavior):
    for n in range(28):
        behavior(f"search[{n}]", [n], group="search")


def test_accounts(behavior):
    for n in range(12):
        behavior(f"account[{n}]", {"id": n}, group="accounts")
    behavior("session", {"at": "2024-01-02T03:04:05Z", "user": 7}, group="accounts")
    behavior(*pick(("legacy login", "by password"), ("passkeys", [{"kind": "usb"}])), group="accounts")


def test_mail(behavior):
    text = pick("Your parcel ships in 2 days.", "your parcel ships in 2 days!")
    behavior("reply", text, group="mail", semantic=True)
    behavior("receipt", f"Hello,\\nTotal: {pick(12, 13)}\\nThanks\\n", group="mail")
    behavior(HOSTILE["name"], {"html": [{"<i>": pick("plain", HOSTILE["value"])}]}, group="<u>web</u>")


@pytest.mark.skipif(EDITED, reason="the service is down")
def test_export(behavior):
    for n in range(6):
        behavior(f"export[{n}]", n, group="exports")
`;

const DOMAIN_MAP = `+++
[rules.SHIP]
rule = "Shipping is never negative"
code = "shop/shipping.py"
intent = "Refunds are separate invoices"

[behaviors]
"invoice[07]" = "SHIP"
+++
`;

/** The baseline is approved and signed, and the run after the edit is waiting for review. */
export function shop(folder: string): Project {
  const project = new Project(path.join(folder, "shop"), {
    "test_shop.py": TESTS,
    "hostile.json": JSON.stringify({ name: HOSTILE_NAME, value: HOSTILE_VALUE }),
    "pyproject.toml": '[tool.nightward]\njudge = "persona:editor"\n',
    "docs/nightward-domain/billing.md": DOMAIN_MAP,
  });
  const key = path.join(folder, "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  project.nightward("init");
  project.write(".nightward/allowed_signers", `reviewer@example.com ${project.read("../key.pub")}`);
  project.nightward("run");
  project.nightward("review");
  project.nightward("approve", "--all", "--sign", "--key", key);
  project.write("edited", "");
  project.nightward("run");
  return project;
}
