import json
from pathlib import Path

ORDER = json.loads((Path(__file__).parent.parent / "order.json").read_bytes())


def total(order):
    net = sum(line["cents"] * line["count"] for line in order["lines"])
    return {"net": net, "tax": round(net * order["tax_rate"])}


def test_order(behavior):
    behavior("api-order", ORDER, group="api")
    behavior("api-total", total(ORDER), group="api")
