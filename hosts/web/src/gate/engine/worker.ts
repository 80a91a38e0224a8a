/** Runs the component over one bundle, off the page's thread. */

import { loadEngine, openBundle } from "@nightward/web";
import { expose } from "comlink";
import { pictured } from "./pictures.ts";
import { EVERYTHING, readReport } from "./report.ts";
import { oneSide, sideBySide } from "./side-by-side.ts";
import { tablesOf } from "./tables.ts";
import type { Inspection, Line, Report, Review, ReviewLine } from "./types.ts";

export type Modules = Record<string, WebAssembly.Module>;

/** A diff longer than this is folded: the odd differences first, and the rest counted by path. */
const MOST_LINES = 60;
/** How many members of each cause a folded review shows. */
const MOST_MEMBERS = 10;

async function mount(modules: Modules, bytes: ArrayBuffer, thorough: boolean) {
  const source = (name: string) => modules[name] as WebAssembly.Module;
  const store = await openBundle(source, new Uint8Array(bytes));
  const { inspect } = await loadEngine(source, store);
  return { store, inspect, run: inspect.Inspection.ofBundle(thorough) };
}

type Mounted = Awaited<ReturnType<typeof mount>>;

let remount: () => Promise<Mounted>;
let mounted: Promise<Mounted> | undefined;

async function ask<T>(question: (mounted: Mounted) => T): Promise<T> {
  mounted ??= remount();
  const current = await mounted;
  try {
    return question(current);
  } catch (error) {
    // The engine's own errors are plain records. After anything else the instance is not trusted.
    if (error instanceof Error) mounted = undefined;
    throw error;
  }
}

function annotated(run: Inspection, names: string[], causes: string[], whole: boolean) {
  const { lines, ...rest } = run.annotatedReview({
    selection: { names, causes, groups: [] },
    maxLines: whole ? 0 : causes.length > 0 ? MOST_MEMBERS : MOST_LINES,
    summary: false,
    unified: false,
    depth: whole ? "detailed" : "standard",
    domainMaps: [],
  });
  return { ...rest, lines: lines.slice(lines.findIndex(({ spans }) => spans.length > 0)) };
}

function spansOf(lines: ReviewLine[]): Line[] {
  return lines.map(({ spans }) => spans);
}

/** The page has a heading of its own in place of the title, and a box for the domain rules. */
function reviewOf(run: Inspection, name: string, whole: boolean): Review {
  const { lines, ...rest } = annotated(run, [name], [], whole);
  const title = lines.find(({ role }) => role === "title");
  return {
    ...rest,
    lines: spansOf(lines.filter((line) => line !== title && line.role !== "domain-rule")),
    domainRules: spansOf(lines.filter(({ role }) => role === "domain-rule")),
  };
}

function causeReviewOf(run: Inspection, ids: string[], whole: boolean): Review {
  const { lines, ...rest } = annotated(run, [], ids, whole);
  // The advice is about flags that unfold, and the page has a button for that.
  return {
    ...rest,
    lines: spansOf(lines.filter(({ role }) => role !== "advice")),
    domainRules: [],
  };
}

/** The whole review, unless it is long and has not been asked for. */
function foldable(write: (whole: boolean) => Review, unfolded: boolean): Review {
  const whole = write(true);
  if (unfolded || whole.lines.length <= MOST_LINES) return whole;
  const folded = write(false);
  // The project may have asked for a depth at which nothing is folded.
  if (folded.lines.length >= whole.lines.length) return whole;
  return { ...folded, domainRules: whole.domainRules, wholeLength: whole.lines.length };
}

const session = {
  open(modules: Modules, bytes: ArrayBuffer, thorough: boolean): Promise<Report> {
    remount = () => mount(modules, bytes, thorough);
    return ask(({ run, store }) => readReport(run, store, thorough));
  },

  reviewBehavior(name: string, unfolded: boolean): Promise<Review> {
    return ask(({ run }) => foldable((whole) => reviewOf(run, name, whole), unfolded));
  },

  reviewCauses(ids: string[], unfolded: boolean): Promise<Review> {
    return ask(({ run }) => foldable((whole) => causeReviewOf(run, ids, whole), unfolded));
  },

  values(name: string) {
    return ask(({ run }) => {
      const { approved, received } = run.sides(name);
      const differences = run.locatedDifferences(name, EVERYTHING);
      return {
        sideBySide: sideBySide(approved, received),
        tables: tablesOf(approved, received, differences),
        firstPattern: differences[0]?.pattern,
      };
    });
  },

  /** The baseline of a behavior that has not moved. */
  approvedValue(name: string) {
    return ask(({ run }) => {
      const { approved } = run.sides(name);
      return { sideBySide: oneSide(approved), tables: tablesOf(approved, approved, []) };
    });
  },

  pictures(name: string) {
    return ask(({ run }) => run.pictures(name).map(pictured));
  },

  approvedPictures(name: string) {
    return ask(({ run }) =>
      run.pictures(name).flatMap(({ path, approved }) => {
        return approved ? pictured({ path, approved, summary: "" }) : [];
      }),
    );
  },

  examplePictures(names: string[]) {
    return ask(({ run }) => {
      const withImages = new Set(run.withImages(names));
      const name = names.find((name) => withImages.has(name));
      return name === undefined ? undefined : { name, pictures: run.pictures(name).map(pictured) };
    });
  },

  history(name: string): Promise<Line[]> {
    return ask(({ inspect }) => inspect.signedHistory(name).lines);
  },

  tryRule(rule: string) {
    return ask(({ run }) => ({ ...run.tryRule(rule), blinded: run.blindedBy(rule) }));
  },
};

export type Session = typeof session;

expose(session);
