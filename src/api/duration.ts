const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Go's format, in milliseconds. */
export function parseDuration(written: string): number | undefined {
  const text = written.trim().replace(/^0$/, '0s');
  const parts = [...text.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|[uµμ]s|ms|s|m|h)/gy)];
  const ms = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS], 0);
  return parts.length > 0 && parts.map(([part]) => part).join('') === text ? ms : undefined;
}
