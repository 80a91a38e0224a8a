/** Lays out lists of rows as tables. Rows are paired as the engine's differences pair them. */

import {
  childOf,
  entriesOf,
  isTypedScalar,
  oneLine,
  parseCanonical,
  pathOf,
  type Step,
  storedSteps,
  type Tree,
} from "./tree.ts";
import type { LocatedDifference } from "./types.ts";

export interface Cell {
  /** None where the row lacks the column. */
  text?: string;
  changed?: boolean;
  /** What the whole cell held before. */
  was?: string;
}

export interface Row {
  changed: boolean;
  /** Its place in the received list, or in the approved one if it was removed. */
  index: number;
  edit?: "added" | "removed";
  cells: Cell[];
}

export interface Table {
  path: string;
  columns: string[];
  rows: Row[];
}

/** A list of rows, and the differences in it with their steps from the list. */
interface Place {
  steps: Step[];
  differences: [Step[], LocatedDifference][];
}

const MOST_COLUMNS = 100;

export function tablesOf(
  approved: string | undefined,
  received: string | undefined,
  differences: LocatedDifference[],
): Table[] {
  const root = parseCanonical(received ?? approved ?? "");
  const isOneSided = approved === undefined || received === undefined;
  const places = isOneSided ? outermostLists(root, []) : listsThatDiffer(root, differences);
  const edit = isOneSided ? (received === undefined ? "removed" : "added") : undefined;
  return places.flatMap((place) => tableAt(root, place, edit) ?? []);
}

function isRow(tree: Tree): boolean {
  return typeof tree !== "string" && !isTypedScalar(tree);
}

function isRowList(tree: Tree | undefined): tree is Tree[] {
  return Array.isArray(tree) && tree.length > 0 && tree.every(isRow);
}

function outermostLists(tree: Tree, steps: Step[]): Place[] {
  if (isRowList(tree)) return [{ steps, differences: [] }];
  return entriesOf(tree).flatMap(([step, child]) => outermostLists(child, [...steps, step]));
}

/** Each difference goes to the innermost list of rows that holds it. */
function listsThatDiffer(root: Tree, differences: LocatedDifference[]): Place[] {
  const known = new Map<Tree, boolean>();
  const places = new Map<Tree, Place>();
  for (const located of differences.filter(({ difference }) => !difference.tolerated)) {
    const steps = storedSteps(located.steps);
    let innermost: [Tree, number] | undefined;
    let tree: Tree | undefined = root;
    for (const [depth, step] of steps.entries()) {
      if (Array.isArray(tree)) {
        if (!known.has(tree)) known.set(tree, isRowList(tree));
        if (known.get(tree)) innermost = [tree, depth];
      }
      tree = childOf(tree, step);
    }
    if (!innermost) continue;
    const [list, depth] = innermost;
    const place = places.get(list) ?? { steps: steps.slice(0, depth), differences: [] };
    place.differences.push([steps.slice(depth), located]);
    places.set(list, place);
  }
  return [...places.values()];
}

interface Draft {
  index: number;
  edit: Row["edit"];
  cells: Map<Step, Cell>;
}

function draft(row: Tree, index: number, edit: Row["edit"]): Draft {
  const fields: [Step, Tree][] = isRow(row) ? entriesOf(row) : [["(value)", row]];
  return {
    index,
    edit,
    cells: new Map(fields.map(([key, cell]) => [key, { text: oneLine(cell) }])),
  };
}

function tableAt(root: Tree, place: Place, edit: Row["edit"]): Table | undefined {
  const list = place.steps.reduce<Tree | undefined>(childOf, root) as Tree[];
  const kept = list.map((row, index) => draft(row, index, edit));
  const gone: Draft[] = [];
  for (const [[index, column, ...deeper], { difference, steps }] of place.differences) {
    const { kind, old } = difference;
    const row = kept[Number(index)];
    const before = old === undefined ? undefined : parseCanonical(old);
    if (column !== undefined) {
      const isWhole = deeper.length === 0 && steps.every(({ tag }) => tag !== "inside-json");
      const was = isWhole && before !== undefined ? oneLine(before) : undefined;
      row?.cells.set(column, { text: row.cells.get(column)?.text, changed: true, was });
    } else if (kind === "added" || kind === "removed" || kind === "changed") {
      if (before !== undefined) gone.push(draft(before, Number(index), "removed"));
      if (row && kind !== "removed") row.edit = "added";
    } else {
      for (const cell of row?.cells.values() ?? []) cell.changed = true;
    }
  }

  const drafts = [...gone, ...kept].sort((one, other) => one.index - other.index);
  const columns = new Set<Step>(frameColumns(root, place.steps));
  for (const { cells } of drafts) for (const key of cells.keys()) columns.add(key);
  if (columns.size === 0 || columns.size > MOST_COLUMNS) return undefined;
  const rows = drafts.map(({ index, edit, cells }) => {
    const inOrder = [...columns].map((key) => cells.get(key) ?? {});
    const changed = edit !== undefined || inOrder.some((cell) => cell.changed);
    return { index, edit, changed, cells: inOrder };
  });
  const title = (key: Step) => (typeof key === "number" ? `[${key}]` : key);
  return { path: pathOf(place.steps), columns: [...columns].map(title), rows };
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
