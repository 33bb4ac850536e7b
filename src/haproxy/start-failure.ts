/** What HAProxy printed before it gave up, as one message. */

const BIND_FAILURES: readonly (readonly [RegExp, string])[] = [
  [/Address (?:already )?in use/, 'the port is in use. Stop the program that holds it, or choose another port'],
  [
    /Permission denied/,
    'a low port needs the capability CAP_NET_BIND_SERVICE. Grant it, run as root, or choose a port from 1024 up',
  ],
  [/Cannot assign requested address|Address not available/, 'the address is not on this host'],
];

function unboundIn(alerts: readonly string[]): { port: number; message: string } | undefined {
  for (const alert of alerts) {
    const [, address, port] = /cannot bind socket.*\[([\da-f.:]+):(\d+)\]/i.exec(alert) ?? [];
    const [, reason] = BIND_FAILURES.find(([pattern]) => pattern.test(alert)) ?? [];
    if (!address || !port || !reason) continue;
    return { port: Number(port), message: `HAProxy cannot listen on ${address} port ${port}: ${reason}` };
  }
  return undefined;
}

export class StartFailure extends Error {
  readonly alerts: readonly string[];
  /** The first port that it could not listen on. */
  readonly port: number | undefined;

  constructor(output: string, ending: string) {
    const alerts = output
      .split(/^(?=\[[A-Z]+\])/m)
      .filter((entry) => entry.startsWith('[ALERT]'))
      .map((entry) =>
        entry
          .replace(/^\[ALERT\][^:]*: */, '')
          .replace(/\s+/g, ' ')
          .trim(),
      );
    const unbound = unboundIn(alerts);
    const detail = alerts.length > 0 ? alerts.join(' ') : output.trim();
    super(unbound?.message ?? `HAProxy ${ending} while it was starting${detail ? `: ${detail}` : ''}`);
    this.alerts = alerts;
    this.port = unbound?.port;
  }
}
