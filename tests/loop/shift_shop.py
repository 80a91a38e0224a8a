"""A small project with approved behaviors, whose tests assert nothing about them."""

import functools
import tempfile

from shifts import Features

from harness import Project

SHOP = {
    "shop.py": """
        TAX = 7
        SHIPPING = 500
        GREETING = "Hello"
    """,
    "tests/test_shop.py": """
        import shop

        def test_orders(behavior):
            for cents in (1000, 2000):
                behavior(f"order.{cents}", {"tax": cents * shop.TAX // 100}, group="billing")

        def test_shipping(behavior):
            behavior("shipping", shop.SHIPPING)
            if shop.GREETING:
                behavior("greeting", shop.GREETING)
    """,
}


def sets(name, value, path="shop.py"):
    return f"sed -i 's/^{name} = .*/{name} = {value}/' {path}"


@functools.cache
def _approved_store():
    """Every shop starts with the same behaviors, so they are run and approved only once."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        for path, text in SHOP.items():
            project.write(path, text)
        project.approve_all()
        return project.committed_files()


def approved(shift):
    shift.nightward("init")
    for path, content in _approved_store().items():
        shift.write(f".nightward/{path}", content)
    shift.commit("Approve")
    return shift


def shop(folder, queue=1, files=SHOP, **options):
    return approved(Features(folder, queue, files=files, **options))
