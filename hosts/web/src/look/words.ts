const NUMBERS = new Intl.NumberFormat("en-US");

/** `1,000`, as the command line writes it. */
export function number(value: number): string {
  return NUMBERS.format(value);
}

/** `1 behavior`, `1,000 behaviors`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${number(count)} ${count === 1 ? one : many}`;
}

/** Spells out the characters that cannot be seen, or that reorder the text around them. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, "0")}`;
  });
}
