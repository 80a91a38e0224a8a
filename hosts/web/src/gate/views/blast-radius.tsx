/** Groups as tiles: the area is the number of behaviors, and the colour is what moved. */

import { hierarchy, treemap } from "d3-hierarchy";
import { counted, number } from "../../look/words.ts";
import type { Counts, Group } from "../engine/types.ts";
import { usePage } from "../page/context.ts";
import { KINDS } from "../page/labels.ts";
import { Link } from "./parts.tsx";
import { shown, shownPlain } from "./text.tsx";

/** In the order in which they claim a tile's colour, where their counts are equal. */
const MOVES = [
  ["removed", "removed"],
  ["changed", "changed"],
  ["new", "new"],
  ["not-run", "notRun"],
] as const;
const FIELDS = [...MOVES.map(([, field]) => field), "unchanged"] as const;

const MOST_TILES = 40;
/** A group in which something moved takes at least this share, so that it can be seen. */
const LEAST_SHARE = 0.025;
/** The shape that tiles are laid out for. They stretch with the page. */
const [WIDTH, HEIGHT] = [130, 100];

interface Tile {
  title: string;
  /** None for the tile that stands for the remaining groups. */
  group?: string;
  counts: Pick<Counts, (typeof FIELDS)[number]>;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const sizeOf = ({ counts }: Tile) => sum(FIELDS.map((field) => counts[field]));
const movedIn = (tile: Tile) => sizeOf(tile) - tile.counts.unchanged;

function tilesOf(groups: Group[]): Tile[] {
  const tiles = groups
    .map(({ label, counts }): Tile => ({ title: label, group: label, counts }))
    .filter((tile) => sizeOf(tile) > 0)
    .sort((one, other) => movedIn(other) - movedIn(one) || sizeOf(other) - sizeOf(one));
  if (tiles.length <= MOST_TILES) return tiles;
  const rest = tiles.splice(MOST_TILES - 1);
  const totals = FIELDS.map((field) => [field, sum(rest.map(({ counts }) => counts[field]))]);
  return [
    ...tiles,
    { title: counted(rest.length, "other group"), counts: Object.fromEntries(totals) },
  ];
}

function layOut(tiles: Tile[]) {
  const least = LEAST_SHARE * sum(tiles.map(sizeOf));
  const area = (tile: Tile) => Math.max(sizeOf(tile), movedIn(tile) > 0 ? least : 0);
  const root = hierarchy<Tile | undefined>(undefined, (tile) => (tile ? undefined : tiles))
    .sum((tile) => (tile ? area(tile) : 0))
    .sort((one, other) => (other.value ?? 0) - (one.value ?? 0));
  const boxes = treemap<Tile | undefined>().size([WIDTH, HEIGHT])(root).leaves();
  return { boxes, isEnlarged: tiles.some((tile) => area(tile) > sizeOf(tile)) };
}

export function BlastRadius() {
  const { boxes, isEnlarged } = layOut(tilesOf(usePage().report.groups));
  return (
    <section class="card stack" aria-labelledby="blast-radius">
      <div>
        <h2 id="blast-radius">Blast radius</h2>
        <p class="faint">
          Groups, sized by their behaviors.{isEnlarged && " Small ones that moved are enlarged."}
        </p>
      </div>
      <ul class="tiles">
        {boxes.map(({ data, x0, x1, y0, y1 }) => {
          const style = {
            left: `${(100 * x0) / WIDTH}%`,
            width: `${(100 * (x1 - x0)) / WIDTH}%`,
            top: `${(100 * y0) / HEIGHT}%`,
            height: `${(100 * (y1 - y0)) / HEIGHT}%`,
          };
          return (
            <li style={style}>
              {data ? <TileFace tile={data} /> : <p class="empty">There is no capture to show.</p>}
            </li>
          );
        })}
      </ul>
      <div class="row legend" aria-hidden="true">
        {MOVES.map(([kind]) => (
          <span>
            <i class={`fill-${kind}`} /> {KINDS[kind].label}
          </span>
        ))}
        <span>
          <i /> unchanged
        </span>
      </div>
    </section>
  );
}

function TileFace({ tile }: { tile: Tile }) {
  const size = sizeOf(tile);
  const moves = MOVES.map(([kind, field]) => ({ kind, count: tile.counts[field] }))
    .filter(({ count }) => count > 0)
    .sort((one, other) => other.count - one.count);
  const words = moves.map(({ kind, count }) => `${number(count)} ${KINDS[kind].label}`).join(", ");
  const summary = words ? `${words} of ${number(size)}` : `${number(size)} unchanged`;
  const title = `${shownPlain(tile.title)}: ${summary}`;
  const face = (
    <>
      <strong>{shown(tile.title)}</strong> <span>{summary.replace(" of ", " of\u00a0")}</span>
    </>
  );
  if (!moves[0]) {
    return (
      <div class="tile" title={title}>
        {face}
      </div>
    );
  }
  const tone = KINDS[moves[0].kind].tone;
  return (
    <Link to={{ page: "changes", group: tile.group }} class={`tile ${tone}`} title={title}>
      {face}
      <span class="bar">
        {moves.map(({ kind, count }) => (
          <i class={`fill-${kind}`} style={{ width: `${(100 * count) / size}%` }} />
        ))}
      </span>
    </Link>
  );
}
