/** Update windows, in UTC. Pure. */
import { DAYS, type UpdateWindow } from '../../api/platform-settings.ts';

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];

function sinceMidnight(time: string): number {
  const [hours = 0, minutes = 0] = time.split(':').map(Number);
  return (hours * 60 + minutes) * MINUTE_MS;
}

/** The first moment from `time` on that lies in a window. One that ends at or before its start ends on the next day. */
export function nextInWindow(windows: readonly UpdateWindow[], time: number): number {
  const midnight = Math.floor(time / DAY_MS) * DAY_MS;
  const moments = windows.flatMap(({ from, to, days = [] }) => {
    const length = (sinceMidnight(to) - sinceMidnight(from) + DAY_MS) % DAY_MS || DAY_MS;
    return [-1, 0, 1, 2, 3, 4, 5, 6, 7]
      .map((day) => midnight + day * DAY_MS + sinceMidnight(from))
      .filter((opens) => days.length === 0 || days.some((day) => day === DAYS[new Date(opens).getUTCDay()]))
      .filter((opens) => time < opens + length)
      .map((opens) => Math.max(opens, time));
  });
  return moments.length > 0 ? Math.min(...moments) : time;
}
