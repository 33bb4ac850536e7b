/** Versions and ranges, as modules and releases write them. */
import semver from 'semver';

/** Published modules ask for versions of Deckhouse. A Fairlead below 1.0 also counts as this one. */
export const DECKHOUSE_LEVEL = '1.77.0';

const OPTIONAL = /\s*!optional\s*$/;

/** Helm's ranges are npm's, with commas for "and" and with `!=`. */
function alternativesOf(range: string): { within: string; outside: string[] }[] {
  return range.split('||').map((part) => {
    const text = part.replaceAll(',', ' ').replace('=>', '>=').replace('=<', '<=');
    const outside = Array.from(text.matchAll(/!=\s*(\S+)/g), ([, version = '']) => version);
    return { within: text.replace(/!=\s*\S+/g, ''), outside };
  });
}

export function isRange(range: string): boolean {
  return alternativesOf(range).every(({ within, outside }) =>
    [within, ...outside].every((each) => semver.validRange(each) !== null),
  );
}

/** A suffix such as `-rc.1` or `+k3s1` is ignored. A version with no number, such as `dev`, satisfies any range. */
export function satisfies(version: string, range: string): boolean {
  const number = semver.coerce(version);
  return (
    !number ||
    alternativesOf(range).some(
      ({ within, outside }) =>
        semver.satisfies(number, within) && !outside.some((each) => semver.satisfies(number, each)),
    )
  );
}

export function platformSatisfies(version: string, range: string): boolean {
  return satisfies(version, range) || (semver.coerce(version)?.major === 0 && satisfies(DECKHOUSE_LEVEL, range));
}

/** An optional module's version counts only while that module is on. */
export function moduleRequirement(text: string): { readonly range: string; readonly optional: boolean } {
  return { range: text.replace(OPTIONAL, '').trim(), optional: OPTIONAL.test(text) };
}
