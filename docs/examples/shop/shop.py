"""A small shop. Money is in cents."""

PRICES = {"tea": 450, "mug": 1250, "kettle": 5000}
FREE_SHIPPING_FROM = 5000
TAX_RATE = 0.08

Cart = dict[str, int]


def subtotal(cart: Cart) -> int:
    return sum(PRICES[item] * count for item, count in cart.items())


def shipping(cents: int) -> int:
    return 0 if cents >= FREE_SHIPPING_FROM else 495


def checkout(cart: Cart) -> dict[str, int]:
    cents = subtotal(cart)
    charges = {"subtotal": cents, "shipping": shipping(cents), "tax": round(cents * TAX_RATE)}
    return charges | {"total": sum(charges.values())}


def receipt(cart: Cart) -> str:
    return "\n".join(f"{label:<9}{cents / 100:>7.2f}" for label, cents in checkout(cart).items())


def banner(cart: Cart) -> str:
    cents = subtotal(cart)
    if shipping(cents) == 0:
        return "Your order ships free"
    return f"Add {(FREE_SHIPPING_FROM - cents) / 100:.2f} for free shipping"
