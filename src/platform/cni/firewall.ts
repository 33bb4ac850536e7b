/** iptables, whose rules may be in either of its two backends. */
import { outputOf, runProgram } from '../program.ts';

const TIMEOUT_MS = 60_000;

function programOf(command: readonly string[], input?: string): Parameters<typeof runProgram>[0] {
  return {
    title: command[0] ?? '',
    command,
    input,
    env: { PATH: `${process.env.PATH ?? ''}:/usr/sbin:/sbin` },
    timeoutMs: TIMEOUT_MS,
    maxOutputBytes: 256 << 20,
  };
}

/** By the name of the program, such as `iptables-nft`. A backend that the kernel lacks is left out. */
export async function readFirewalls(family: 4 | 6, signal: AbortSignal): Promise<Map<string, string>> {
  const saved = new Map<string, string>();
  for (const program of ['nft', 'legacy'].map((backend) => `${family === 4 ? 'iptables' : 'ip6tables'}-${backend}`)) {
    const { status, stdout } = await runProgram(programOf([`${program}-save`]), signal);
    if (status === 0) saved.set(program, stdout);
  }
  return saved;
}

/** Each table's changes are one transaction. Whatever they do not name stays. */
export async function changeFirewall(program: string, changes: string, signal: AbortSignal): Promise<void> {
  if (changes) await outputOf(programOf([`${program}-restore`, '--noflush', '--wait'], changes), signal);
}

/** What removes the chains whose names match, and the rules that lead to them or carry a matching comment. */
export function removalOf(saved: string, chains: RegExp, comments: RegExp): string {
  return Array.from(saved.matchAll(/^\*(\w+)\n(.*?)^COMMIT$/gms), ([, table = '', body = '']) => {
    const own = Array.from(body.matchAll(/^:(\S+) - /gm), ([, name = '']) => name).filter((name) => chains.test(name));
    const rules = Array.from(body.matchAll(/^-A (\S+) (.*)$/gm)).filter(([, chain = '', rule = '']) => {
      const comment = /--comment ("(?:[^"\\]|\\.)*"|\S+)/.exec(rule)?.[1] ?? '';
      const target = /(?:^| )-[jg] (\S+)/.exec(rule.replace(comment, ''))?.[1] ?? '';
      return !own.includes(chain) && (own.includes(target) || comments.test(comment.replace(/^"/, '')));
    });
    const lines = [
      ...own.map((name) => `:${name} - [0:0]`),
      ...rules.map(([line]) => line.replace('-A', '-D')),
      ...own.map((name) => `-X ${name}`),
    ];
    return lines.length > 0 ? [`*${table}`, ...lines, 'COMMIT', ''].join('\n') : '';
  }).join('');
}
