import shop

TEA = {"tea": 2}
KETTLE = {"kettle": 1}
GIFT_SET = {"kettle": 1, "mug": 2, "tea": 1}


def test_only_small_orders_pay_for_shipping():
    assert shop.checkout(TEA)["shipping"] > 0
    assert shop.checkout(GIFT_SET)["shipping"] == 0


def test_checkout(behavior):
    behavior("checkout.tea", shop.checkout(TEA), group="billing")
    behavior("checkout.kettle", shop.checkout(KETTLE), group="billing")
    behavior("checkout.gift_set", shop.checkout(GIFT_SET), group="billing")


def test_what_the_customer_reads(behavior):
    behavior("banner.tea", shop.banner(TEA), group="storefront")
    behavior("banner.kettle", shop.banner(KETTLE), group="storefront")
    behavior("receipt.kettle", shop.receipt(KETTLE), group="storefront")
