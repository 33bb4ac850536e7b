// What the tests must leave alone.
import { execFileSync } from 'node:child_process';

const VIEWS = ['address', '-4 route show table all', '-6 route show table all', '-4 rule', '-6 rule'];
const COUNTDOWNS = ['valid_life_time', 'preferred_life_time', 'expires'];

/** This machine's links, addresses, routes and rules, one to a line. */
export function ownNetwork() {
  return VIEWS.flatMap((view) => {
    const json = execFileSync('ip', ['-j', ...view.split(' ')], { encoding: 'utf8', maxBuffer: Infinity });
    const entries = JSON.parse(json, (key, value) => (COUNTDOWNS.includes(key) ? undefined : value));
    return entries.map((entry) => `ip ${view}: ${JSON.stringify(entry)}`);
  });
}

export function changesSince(before) {
  const [was, is] = [new Set(before), new Set(ownNetwork())];
  return [
    ...[...was].filter((line) => !is.has(line)).map((line) => `- ${line}`),
    ...[...is].filter((line) => !was.has(line)).map((line) => `+ ${line}`),
  ];
}
