export const encode = (text) => new TextEncoder().encode(text);
