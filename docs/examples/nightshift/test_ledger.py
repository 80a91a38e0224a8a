from ledger import money


def test_money(behavior):
    behavior("sale", money(1999))
    behavior("refund", money(-250))
