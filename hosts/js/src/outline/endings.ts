/** Apart from the parser, which is loaded only once a file needs it. */
export function isScript(path: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(path);
}
