/** Asks where text is on the screen, which its order in the document does not say. */

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";

/**
 * Runs in the page. Gives the left edge of each of `words`, or null for one that is cut off. Each
 * is looked for after the last.
 */
export function leftEdgesIn(element: Element, words: string[]): (number | null)[] {
  const places: [Node, number][] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (let at = 0; at < (node.nodeValue ?? "").length; at++) places.push([node, at]);
  }
  let from = 0;
  return words.map((word) => {
    const start = element.textContent.indexOf(word, from);
    const [first, last] = [places[start], places[start + word.length - 1]];
    if (!first || !last) throw new Error(`${element.textContent} has no ${word}`);
    from = start + word.length;
    const range = document.createRange();
    range.setStart(...first);
    range.setEnd(last[0], last[1] + 1);
    const { left, right } = range.getBoundingClientRect();
    const clip = last[0].parentElement?.closest(".name > span")?.getBoundingClientRect();
    return clip && right > clip.right + 1 ? null : left;
  });
}

export function assertRising(words: string[], edges: (number | null)[]): void {
  const isRising = edges.every((edge, index) => Number(edge) > (edges[index - 1] ?? 0));
  assert.ok(isRising, `${words.join(", ")} are drawn at ${edges.join(", ")}`);
}

export async function assertLeftToRight(where: Locator, words: string[]): Promise<void> {
  assertRising(words, await where.evaluate(leftEdgesIn, words));
}
