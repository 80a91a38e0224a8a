import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Opened } from "./inspection.ts";
import type { Marks } from "./marks.ts";
import type { Router } from "./route.ts";
import type { Shell } from "./shell.ts";

/** How the commands to copy are written. */
export interface Typing {
  shell: Shell;
  signs: boolean;
}

export interface Page extends Opened, Router {
  marks: Marks;
  /** The store, if it is not the default one. */
  dir: string | undefined;
  typing: Typing;
  setTyping(typing: Typing): void;
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("no bundle is open");
  return page;
}
