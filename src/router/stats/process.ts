/** The `process_*` metrics that Prometheus's own clients give. */
import { readdir, readFile } from 'node:fs/promises';

/** The unit of times in /proc, on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

export type ProcessMetric = readonly [name: string, help: string, value: number];

/** What cannot be read is NaN: the process may have ended, and only root sees the files of another user's. */
export async function processMetrics(pid: number): Promise<ProcessMetric[]> {
  const read = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');
  const [stat, status, limits, machine, descriptors] = await Promise.all([
    read(`/proc/${pid}/stat`),
    read(`/proc/${pid}/status`),
    read(`/proc/${pid}/limits`),
    read('/proc/stat'),
    readdir(`/proc/${pid}/fd`).catch(() => undefined),
  ]);
  // The second field is the program's name, which may hold spaces.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const seconds = (field: number): number => Number(fields[field - 3]) / TICKS_PER_SECOND;
  const after = (name: string, text: string): number => Number(new RegExp(`^${name}\\s+(\\d+)`, 'm').exec(text)?.[1]);
  return [
    ['cpu_seconds_total', 'User and system time.', seconds(14) + seconds(15)],
    ['start_time_seconds', 'When it started, in seconds since 1970.', after('btime', machine) + seconds(22)],
    ['resident_memory_bytes', 'Memory in RAM.', after('VmRSS:', status) * 1024],
    ['virtual_memory_bytes', 'Address space in use.', after('VmSize:', status) * 1024],
    ['virtual_memory_max_bytes', 'The limit on address space.', after('Max address space', limits) || 2 ** 64],
    ['open_fds', 'Open file descriptors.', descriptors?.length ?? NaN],
    ['max_fds', 'The limit on file descriptors.', after('Max open files', limits)],
  ];
}
