/** Gives a function that picks an item of a list. `SEED` picks other ones. */
export function generator(seed) {
  let state = Number(process.env.SEED ?? seed);
  return (list) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return list[Math.floor((state / 2 ** 32) * list.length)];
  };
}

export const ROUNDS = Number(process.env.ROUNDS ?? 300);
