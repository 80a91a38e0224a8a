/** Small projects, each with one edit that waits for review. */

import { execFileSync } from "node:child_process";
import path from "node:path";
import { ENVIRONMENT, Project } from "@nightward/testing/project";

export type Values = Record<string, unknown>;

const CAPTURES_THE_FILE = `import json


def test_values(behavior):
    for name, value in json.load(open("values.json", encoding="utf-8")).items():
        behavior(name, value, group=name.partition("[")[0] if "[" in name else None)
`;

/** Runs a project of `moving` again with these values. */
export function capture(project: Project, values: Values): Project {
  project.write("values.json", JSON.stringify(values));
  project.nightward("run");
  return project;
}

/** Its behaviors were approved as `before`, and are now `after`. The group of `a[1]` is `a`. */
export function moving(root: string, before: Values, after: Values, config = ""): Project {
  const project = new Project(root, {
    "test_values.py": CAPTURES_THE_FILE,
    "values.json": JSON.stringify(before),
  }).approved();
  if (config) project.write("nightward.toml", config);
  return capture(project, after);
}

/** The behaviors `group[000]` and on. */
export function numbered(group: string, count: number, value: (n: number) => unknown): Values {
  const name = (n: number) => `${group}[${String(n).padStart(3, "0")}]`;
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [name(n), value(n)]));
}

const BILLING = `def tax(net):
    return net * 7 // 100


def shipping(net, country):
    if country == "CH":
        return 1900
    return 0 if net >= 50000 else 490


def invoice(net, country):
    return {"net": net, "tax": tax(net), "gross": net + tax(net), "shipping": shipping(net, country)}


def refund(net):
    return -net
`;

const CATALOG = `def product(n):
    return {"sku": f"A-{n}", "link": f"http://shop.example/p/{n}"}
`;

const BILLING_TESTS = `import pytest

import billing
import catalog


@pytest.mark.parametrize("n", range(120))
def test_invoice(behavior, n):
    country = "CH" if n == 41 else "DE"
    behavior(f"invoice[{n:03}]", billing.invoice(1000 + 100 * n, country), group="billing")


def test_products(behavior):
    for n in range(40):
        behavior(f"product[{n:02}]", catalog.product(n), group="catalog")


def test_the_rest(behavior):
    for group, count in {"search": 70, "accounts": 36, "mail": 18}.items():
        for n in range(count):
            behavior(f"{group}[{n:02}]", n, group=group)
`;

/** Approved and committed in git, with no edit yet. */
export function billing(folder: string, name = "shop"): Project {
  const files = { "billing.py": BILLING, "catalog.py": CATALOG, "test_shop.py": BILLING_TESTS };
  const project = new Project(path.join(folder, name), { ...files, ".gitignore": "__pycache__\n" });
  const git = (...words: string[]) =>
    execFileSync("git", words, { cwd: project.root, env: ENVIRONMENT });
  git("init", "-q");
  project.approved();
  git("add", ".");
  git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start");
  return project;
}

/** A new tax rate and new links, a mistake in one invoice, and an edit that no test runs. */
export function editBilling(project: Project): Project {
  project.replace("billing.py", "net * 7 // 100", "net * 7 // 100 + 25");
  project.replace("billing.py", "return 1900", "return -1900");
  project.replace("billing.py", "return -net", "return -net - 100");
  project.replace("catalog.py", "http:", "https:");
  project.nightward("run");
  return project;
}
