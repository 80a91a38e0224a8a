/** Runs the component over one bundle, off the page's thread. */

import { loadEngine, openBundle } from "@nightward/web";
import { expose } from "comlink";
import { EVERYTHING, readReport } from "./report.ts";
import { sideBySide } from "./side-by-side.ts";
import { tablesOf } from "./tables.ts";
import type { Inspection, Line, Report, Review } from "./types.ts";

export type Modules = Record<string, WebAssembly.Module>;

/** A diff longer than this is folded: the odd differences first, and the rest counted by path. */
const MOST_LINES = 60;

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

function review(run: Inspection, names: string[], causes: string[], whole: boolean): Review {
  const { lines, ...rest } = run.review({
    selection: { names, causes, groups: [] },
    maxLines: whole ? 0 : MOST_LINES,
    summary: false,
    unified: false,
    depth: whole ? "detailed" : "standard",
    domainMaps: [],
  });
  const first = lines.findIndex((line) => line.length > 0);
  return { ...rest, lines: lines.slice(first), domainRules: [] };
}

/** Only moves a line to its own box. A line that is not recognised stays in the diff. */
function isDomainRule(line: Line): boolean {
  const first = line.find(({ text }) => text.trim() !== "");
  return first?.style === "heading" && first.text.startsWith("rule ");
}

/** The page has a heading of its own, so the first line is left out. */
function diffOf({ lines }: Review): Line[] {
  return lines.slice(1).filter((line) => !isDomainRule(line));
}

const session = {
  open(modules: Modules, bytes: ArrayBuffer, thorough: boolean): Promise<Report> {
    remount = () => mount(modules, bytes, thorough);
    return ask(({ run, store }) => ({
      ...readReport(run),
      thorough,
      signatures: store.list("working", "signatures", ".json").length,
    }));
  },

  reviewBehavior(name: string, unfolded: boolean): Promise<Review> {
    return ask(({ run }) => {
      const all = review(run, [name], [], true);
      const whole = { ...all, lines: diffOf(all), domainRules: all.lines.filter(isDomainRule) };
      if (unfolded || whole.lines.length <= MOST_LINES) return whole;
      const folded = review(run, [name], [], false);
      const lines = diffOf(folded);
      // The project may have asked for a depth at which nothing is folded.
      if (lines.length >= whole.lines.length) return whole;
      return { ...folded, lines, domainRules: whole.domainRules, wholeLength: whole.lines.length };
    });
  },

  reviewCause(id: string): Promise<Review> {
    return ask(({ run }) => review(run, [], [id], false));
  },

  values(name: string) {
    return ask(({ run }) => {
      const { approved, received } = run.sides(name);
      const differences = run.differences(name, EVERYTHING);
      return {
        sideBySide: sideBySide(approved, received),
        tables: tablesOf(approved, received, differences),
        firstPath: differences[0]?.path,
      };
    });
  },

  history(name: string): Promise<Line[]> {
    return ask(({ inspect }) => inspect.signedHistory(name).lines);
  },

  tryRule(rule: string) {
    return ask(({ run }) => run.tryRule(rule));
  },
};

export type Session = typeof session;

expose(session);
