"""A small project with approved behaviors, whose tests assert nothing about them."""

from shifts import Features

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


def approved(shift):
    del shift.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    shift.nightward("init")
    shift.approve_all()
    shift.commit("Approve")
    return shift


def shop(folder, queue=1, files=SHOP, **options):
    return approved(Features(folder, queue, files=files, **options))
