/** Turns what HAProxy printed before it gave up into one message. */

const BIND_FAILURES: readonly (readonly [RegExp, string])[] = [
  [/Address (?:already )?in use/, 'the port is in use. Stop the program that holds it, or choose another port'],
  [
    /Permission denied/,
    'a low port needs the capability CAP_NET_BIND_SERVICE. Grant it, run as root, or choose a port from 1024 up',
  ],
  [/Cannot assign requested address|Address not available/, 'the address is not on this host'],
];

export function explainStartFailure(output: string, ending: string): string {
  const alerts = output
    .split('\n')
    .filter((line) => line.startsWith('[ALERT]'))
    .map((line) => line.replace(/^\[ALERT\][^:]*: */, ''));
  for (const alert of alerts) {
    const [, address, port] = /cannot bind socket.*\[([\da-f.:]+):(\d+)\]/i.exec(alert) ?? [];
    const [, reason] = BIND_FAILURES.find(([pattern]) => pattern.test(alert)) ?? [];
    if (address && port && reason) return `HAProxy cannot listen on ${address} port ${port}: ${reason}`;
  }
  const detail = alerts.length > 0 ? alerts.join(' ') : output.trim();
  return `HAProxy ${ending} while it was starting${detail ? `: ${detail}` : ''}`;
}
