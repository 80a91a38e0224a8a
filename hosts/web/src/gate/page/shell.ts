/** Writes commands that are safe to paste, whatever a behavior is called. */

// A terminal may act on these when they are pasted, and a reader cannot see them.
import { INVISIBLE } from "@nightward/web/visible";

export type Shell = "posix" | "powershell";

/** None if a word has a NUL, which no program can be given. */
export function commandLine(shell: Shell, words: string[]): string | undefined {
  if (words.some((word) => word.includes("\0"))) return undefined;
  return words.map(shell === "posix" ? forPosix : forPowerShell).join(" ");
}

function forPosix(word: string): string {
  if (/^[\w.:/-][\w.:/=-]*$/.test(word)) return word;
  const quote = (part: string, index: number) => {
    // A substitution would drop a line feed, which is safe in quotes.
    if (index % 2 === 1 && part !== "\n") {
      const bytes = [...new TextEncoder().encode(part)];
      return `"$(printf '${bytes.map((byte) => `\\${byte.toString(8)}`).join("")}')"`;
    }
    // Fish reads a backslash even in single quotes, so that goes outside them too.
    return part && `'${part.replace(/['\\]/g, "'\\$&'")}'`;
  };
  return word.split(INVISIBLE).map(quote).join("") || "''";
}

function forPowerShell(word: string): string {
  if (/^(--)?[A-Za-z][\w-]*$/.test(word)) return word;
  const quote = (part: string, index: number) =>
    index % 2 === 1
      ? `[char]::ConvertFromUtf32(${part.codePointAt(0)})`
      : // PowerShell ends a string at a typographic quote too.
        `'${part.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  const parts = word.split(INVISIBLE).map(quote);
  return parts.length > 1 ? `(${parts.join(" + ")})` : parts.join("");
}
