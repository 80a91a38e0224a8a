import { behavior } from "nightward-gate/vitest";
import { test } from "vitest";
import order from "../order.json";

function label({ city, lines }) {
  return { city, items: new Set(lines.map(({ item }) => item)) };
}

test("order", () => {
  behavior("web-order", order, { group: "web" });
  behavior("web-label", label(order), { group: "web" });
});
