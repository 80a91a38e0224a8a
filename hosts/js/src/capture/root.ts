/** Takes the project's own path out of text, so that every machine spells a name alike. */

import type { PlatformPath } from "node:path";

export function rootMask(root: string, paths: PlatformPath): (text: string) => string {
  if (paths.dirname(root) === root) {
    return (text) => text;
  }
  const isWindows = paths.sep === "\\";
  // On Windows, tools differ in the separator and in the case of the drive.
  const spelled = root
    .split(paths.sep)
    .map((part) => part.replace(/\W/g, "\\$&"))
    .join(isWindows ? "[\\\\/]" : "/");
  const pattern = new RegExp(`(?<![\\w.])${spelled}(?![\\w.])`, isWindows ? "gi" : "g");
  return (text) => {
    const masked = text.replace(pattern, "<root>");
    return isWindows
      ? masked.replace(/<root>[\p{L}\p{N}_.\\/-]*/gu, (path) => path.replaceAll("\\", "/"))
      : masked;
  };
}
