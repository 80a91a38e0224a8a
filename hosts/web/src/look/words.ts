import { visible } from "@nightward/web/visible";

const NUMBERS = new Intl.NumberFormat("en-US");

/** `1,000`, as the command line writes it. */
export function number(value: number): string {
  return NUMBERS.format(value);
}

/** `1 behavior`, `1,000 behaviors`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** As `visible`, for text whose line feeds and tabs are its layout. */
export function visibleLines(text: string): string {
  return text.replace(/[^\n\t]+/g, visible);
}
