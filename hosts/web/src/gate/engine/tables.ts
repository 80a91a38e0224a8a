/** Lays out lists of rows as tables. Rows and cells are paired as the engine pairs them. */

import { type Below, counts, fromRoot, type Pair, pairItems, pairKeys } from "./alignment.ts";
import {
  childOf,
  entriesOf,
  isTypedScalar,
  oneLine,
  parseCanonical,
  pathOf,
  type Step,
  type Tree,
} from "./tree.ts";
import type { LocatedDifference } from "./types.ts";

export interface Cell {
  /** None where the row lacks the column. */
  text?: string;
  changed?: boolean;
  /** What the cell held before. */
  was?: string;
  /** The place that it had in its row. */
  movedFrom?: number;
}

export interface Row {
  changed: boolean;
  /** Its place in the received list, or in the approved one if it was removed. */
  index: number;
  edit?: "added" | "removed";
  movedFrom?: number;
  cells: Cell[];
}

export interface Table {
  path: string;
  columns: string[];
  rows: Row[];
}

type Draft = Omit<Row, "changed" | "cells"> & { cells: Map<Step, Cell> };

/** A list of rows, by its steps in the value that is shown. */
interface Found {
  steps: Step[];
  drafts: Draft[];
}

const MOST_COLUMNS = 100;

/** With one side, each outermost list of rows. With two, the innermost that holds each difference. */
export function tablesOf(
  approved: string | undefined,
  received: string | undefined,
  differences: LocatedDifference[],
): Table[] {
  const root = parseCanonical(received ?? approved ?? "");
  const found: Found[] = [];
  if (approved === undefined) findWhole(root, [], "added", found);
  else if (received === undefined) findWhole(root, [], "removed", found);
  else if (approved === received) findWhole(root, [], undefined, found);
  else findDiffering(parseCanonical(approved), root, [], differences.map(fromRoot), found);
  return found.flatMap((list) => layOut(root, list) ?? []);
}

function isRow(tree: Tree): boolean {
  return typeof tree !== "string" && !isTypedScalar(tree);
}

function isRowList(tree: Tree): tree is Tree[] {
  return Array.isArray(tree) && tree.length > 0 && tree.every(isRow);
}

function findWhole(tree: Tree, steps: Step[], edit: Row["edit"], found: Found[]): void {
  if (isRowList(tree)) {
    found.push({ steps, drafts: tree.map((row, index) => wholeRow(row, index, edit)) });
    return;
  }
  for (const [step, child] of entriesOf(tree)) findWhole(child, [...steps, step], edit, found);
}

/** None unless the engine looked inside both. */
function pairsOf(old: Tree, fresh: Tree, differences: Below[]): Pair[] | undefined {
  if (!isRow(old) || !isRow(fresh)) return undefined;
  if (old instanceof Map && fresh instanceof Map) return pairKeys(old, fresh, differences);
  if (!Array.isArray(old) || !Array.isArray(fresh)) return undefined;
  return pairItems(old.length, fresh.length, differences);
}

function sidesOf(old: Tree, fresh: Tree, pair: Pair): [Tree | undefined, Tree | undefined] {
  return [
    pair.old === undefined ? undefined : childOf(old, pair.old),
    pair.new === undefined ? undefined : childOf(fresh, pair.new),
  ];
}

/** Says whether a difference is left that no table holds. */
function findDiffering(old: Tree, fresh: Tree, steps: Step[], all: Below[], found: Found[]) {
  if (!all.some(counts)) return false;
  const pairs = pairsOf(old, fresh, all);
  if (!pairs) return true;
  const place = found.length;
  let isLeft = false;
  for (const pair of pairs) {
    const [before, after] = sidesOf(old, fresh, pair);
    if (before === undefined || after === undefined || pair.moved) isLeft = true;
    if (before === undefined || after === undefined || pair.new === undefined) continue;
    if (findDiffering(before, after, [...steps, pair.new], pair.differences, found)) isLeft = true;
  }
  if (!isLeft || !(isRowList(fresh) || isRowList(old))) return isLeft;
  found.splice(place, 0, { steps, drafts: pairs.flatMap((pair) => rowsOf(old, fresh, pair)) });
  return false;
}

function wholeRow(row: Tree, index: number, edit: Row["edit"]): Draft {
  const fields: [Step, Tree][] = isRow(row) ? entriesOf(row) : [["(value)", row]];
  const cells = new Map(fields.map(([key, cell]) => [key, { text: oneLine(cell) }]));
  return { index, edit, cells };
}

/** Two rows where one became a thing of another kind. */
function rowsOf(oldList: Tree, newList: Tree, row: Pair): Draft[] {
  const [old, fresh] = sidesOf(oldList, newList, row);
  const [oldIndex, index] = [Number(row.old), Number(row.new)];
  const movedFrom = row.moved ? oldIndex : undefined;
  if (old !== undefined && fresh !== undefined) {
    if (row.differences.length === 0) return [{ ...wholeRow(fresh, index, undefined), movedFrom }];
    const cells = pairsOf(old, fresh, row.differences)?.map((pair, place): [Step, Cell] => [
      // In a list, a cell that went keeps a place, so the cells after it stay in their columns.
      Array.isArray(fresh) ? place : (pair.new ?? pair.old ?? place),
      cellOf(old, fresh, pair),
    ]);
    if (cells) return [{ index, movedFrom, cells: new Map(cells) }];
  }
  return [
    ...(old === undefined ? [] : [wholeRow(old, oldIndex, "removed")]),
    ...(fresh === undefined ? [] : [wholeRow(fresh, index, "added")]),
  ];
}

function cellOf(oldRow: Tree, newRow: Tree, pair: Pair): Cell {
  const sides = sidesOf(oldRow, newRow, pair);
  const [was, text] = sides.map((cell) => (cell === undefined ? undefined : oneLine(cell)));
  const differs = was === undefined || text === undefined || pair.differences.some(counts);
  const cell: Cell = differs ? { text, changed: true, was } : { text };
  return pair.moved ? { ...cell, changed: true, movedFrom: Number(pair.old) } : cell;
}

function layOut(root: Tree, { steps, drafts }: Found): Table | undefined {
  const columns = new Set<Step>(frameColumns(root, steps));
  for (const { cells } of drafts) for (const key of cells.keys()) columns.add(key);
  if (columns.size === 0 || columns.size > MOST_COLUMNS) return undefined;
  const rows = drafts.map((draft) => {
    const cells = [...columns].map((key) => draft.cells.get(key) ?? {});
    const isEdited = draft.edit !== undefined || draft.movedFrom !== undefined;
    return { ...draft, cells, changed: isEdited || cells.some((cell) => cell.changed) };
  });
  const title = (key: Step) => (typeof key === "number" ? `[${key}]` : key);
  return { path: pathOf(steps), columns: [...columns].map(title), rows };
}

/** A data frame keeps the order of its columns beside its rows, whose keys are sorted. */
function frameColumns(root: Tree, steps: Step[]): string[] {
  const frame = steps.slice(0, -1).reduce<Tree | undefined>(childOf, root);
  if (steps.at(-1) !== "rows" || childOf(frame, "!type") !== '"DataFrame"') return [];
  return entriesOf(childOf(frame, "columns") ?? "").flatMap(([, column]) => {
    const key = childOf(column, "key") ?? childOf(column, "name");
    return typeof key === "string" && key.startsWith('"') ? [JSON.parse(key)] : [];
  });
}
