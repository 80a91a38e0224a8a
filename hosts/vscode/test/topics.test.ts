/** What a decision on many changes takes, and when a tab still holds. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { approval, rejection } from "../src/proposals.ts";
import { standingOf, type Topic, topicOfCause } from "../src/topics.ts";
import { changed, snapshotOf } from "./support/snapshots.ts";

const REJECTED = { rejection: { by: "Ada" }, token: "rejected" };
const TAX: Topic = { kind: "cause", ids: ["tax"] };

test("a cause that explains no behavior alone is taken with those that it needs", () => {
  const snapshot = snapshotOf([changed("a", ["tax", "total"]), changed("b", ["total"])]);
  assert.deepEqual(topicOfCause("tax", snapshot), { kind: "cause", ids: ["tax", "total"] });
  assert.deepEqual(topicOfCause("total", snapshot), { kind: "cause", ids: ["total"] });
});

test("the dialog counts what an approval takes, and says what it leaves", () => {
  const left = [
    changed("odd", ["tax"], { explained: false }),
    changed("wrong", ["tax"], REJECTED),
    changed("vital", ["tax"], { depth: "exhaustive" }),
  ];
  const { question, details } = approval(TAX, snapshotOf([changed("a", ["tax"]), ...left]));
  assert.deepEqual(
    [question, ...details],
    [
      "Approve this cause in 1 behavior?",
      "$.tax  moved",
      "These stay unapproved: 1 with other differences, 1 rejected, 1 reviewed exhaustively.",
    ],
  );
  assert.throws(() => approval(TAX, snapshotOf(left)), /can only be approved one by one/);
});

test("the rejection of a cause names each behavior that has it", () => {
  const changes = [changed("a", ["tax"]), changed("b", ["tax", "fee"]), changed("c", ["fee"])];
  assert.deepEqual(rejection(TAX, snapshotOf(changes), "too high").decision, {
    tag: "reject",
    val: [["a", "b"], "too high"],
  });
});

test("a tab holds only while its changes are exactly those that it shows", () => {
  const [a, b] = [changed("a", ["tax"]), changed("b", ["tax"])];
  const cases = [
    ["current", [a, b, changed("other", ["fee"])]],
    ["moved", [a, { ...b, token: "later" }]],
    ["moved", [a, b, changed("c", ["tax"])]],
    ["settled", [a, { ...b, ...REJECTED }]],
    ["settled", [a]],
    ["settled", []],
  ] as const;
  assert.deepEqual(
    cases.map(([, changes]) => standingOf(TAX, [a, b], snapshotOf([...changes]))),
    cases.map(([standing]) => standing),
  );
});
