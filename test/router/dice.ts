import fc from 'fast-check';

/** The same draws for the same seed. */
export function dice(seed: number) {
  const draws = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns: 50_000 }).values();
  const below = (limit: number) => draws.next().value! % limit;
  return {
    below,
    pick: <T>(choices: readonly T[]) => choices[below(choices.length)],
    /** Each with an even chance. */
    some: <T>(choices: readonly T[]) => choices.filter(() => below(2) === 0),
  };
}
