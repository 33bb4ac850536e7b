/** Where a repository is, and how to log in to it. Pure. */
import * as z from 'zod';
import { parseJsonStream } from '../json.ts';

export interface Login {
  readonly username: string;
  readonly password: string;
}

export interface Access {
  /** `HOST[:PORT][/PATH]`. */
  readonly repo: string;
  readonly isPlain: boolean;
  readonly ca?: string;
  readonly login?: Login;
  /** Is dialled in place of the host, whose name the certificate must still have. */
  readonly via?: string;
}

/** As resources and settings write it. */
export interface WrittenAccess {
  readonly repo: string;
  readonly scheme?: string;
  readonly ca?: string;
  /** In base64. */
  readonly dockerCfg?: string;
  readonly login?: string;
  readonly password?: string;
}

const dockerConfig = z.object({
  auths: z
    .record(
      z.string(),
      z.object({ auth: z.string().optional(), username: z.string().optional(), password: z.string().optional() }),
    )
    .default({}),
});

export function hostOf(repo: string): string {
  return repo
    .replace(/^\w+:\/\//, '')
    .replace(/\/.*/s, '')
    .toLowerCase();
}

/** From the text of Docker's config.json. */
export function loginIn(config: string, repo: string): Login | undefined {
  const { data } = dockerConfig.safeParse(parseJsonStream(config.replace(/^\uFEFF/, ''))?.[0]);
  if (!data) throw new Error("the login must be Docker's config.json, which dockerCfg takes in base64");
  // The longest path that leads to the repository wins. Any other, such as Docker's own /v1/, stands for the host.
  const fitOf = ([server]: [string, unknown]): number => {
    const path = server
      .replace(/^\w+:\/\//, '')
      .replace(/\/?$/, '/')
      .toLowerCase();
    return `${repo}/`.startsWith(path) ? path.length : 0;
  };
  const ofHost = Object.entries(data.auths).filter(([server]) => hostOf(server) === hostOf(repo));
  const [, entry] = ofHost.sort((a, b) => fitOf(b) - fitOf(a))[0] ?? [];
  const [, username = entry?.username, password = entry?.password ?? ''] =
    /^([^:]*):(.*?)\r?\n?$/s.exec(Buffer.from(entry?.auth ?? '', 'base64').toString()) ?? [];
  if (entry?.auth && !username) throw new Error(`the auth of ${hostOf(repo)} must be USER:PASSWORD in base64`);
  return username ? { username, password } : undefined;
}

export function accessOf({ repo: written, scheme, ca, dockerCfg, login, password = '' }: WrittenAccess): Access {
  const [, prefix, host, path = ''] =
    /^(?:(https?|oci):\/\/)?([\w[][\w.:[\]-]*)((?:\/[a-z0-9][a-z0-9._-]*)*)\/?$/i.exec(written.trim()) ?? [];
  if (!host || !URL.canParse(`https://${host}`))
    throw new Error('the repository must be a host and a path, such as registry.example.com/modules');
  const repo = host.toLowerCase() + path;
  const stored = dockerCfg?.trim() ? loginIn(Buffer.from(dockerCfg, 'base64').toString(), repo) : undefined;
  const isPlain = (prefix ?? scheme)?.toLowerCase() === 'http';
  return { repo, isPlain, ca: ca || undefined, login: login ? { username: login, password } : stored };
}

export function basic({ username, password }: Login): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** What modules' charts read as `registry`. */
export function registryValue({
  repo,
  isPlain,
  ca = '',
  login,
}: Access): Record<'base' | 'dockercfg' | 'scheme' | 'ca', string> {
  const auths = { [hostOf(repo)]: login ? { auth: basic(login).slice('Basic '.length) } : {} };
  return { base: repo, dockercfg: btoa(JSON.stringify({ auths })), scheme: isPlain ? 'HTTP' : 'HTTPS', ca };
}
