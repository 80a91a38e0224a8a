/** What outlives a reload: the theme, and which run this tab showed. No captured value is kept. */

/** A run that is not followed. */
export interface Shown {
  /** Of a bundle that was opened in the page. */
  fileName?: string;
  at: string | null;
  digest: string;
}

const THEME = "nightward-theme";
const SHOWN = `nightward-shown ${location.pathname}`;

/** A browser that blocks storage throws at any use of it. */
function ifAllowed<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

export function keepTheme(theme: string): void {
  ifAllowed(() => localStorage.setItem(THEME, theme));
}

export function restoreTheme(): void {
  const theme = ifAllowed(() => localStorage.getItem(THEME));
  if (theme) document.documentElement.dataset.theme = theme;
}

export function keepShown(shown: Shown | undefined): void {
  ifAllowed(() => sessionStorage.setItem(SHOWN, JSON.stringify(shown ?? null)));
}

/** None if the user came by a link or typed the address, and so expects no particular run. */
export function shownBefore(): Shown | undefined {
  const [arrival] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  if (arrival?.type === "navigate") return undefined;
  return ifAllowed(() => JSON.parse(sessionStorage.getItem(SHOWN) ?? "null")) ?? undefined;
}
