/** Reads kubeconfig files as kubectl does: several merge, the first to define a name wins, and paths are relative. */
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { load, YAMLException } from 'js-yaml';
import * as z from 'zod';
import { messageOf } from '../telemetry/errors.ts';
import type { ClusterAccess } from './access.ts';
import { execPlugin, fromPlugin, fromUser } from './credentials.ts';

const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const base64 = text.transform((value) => (value === undefined ? undefined : Buffer.from(value, 'base64').toString()));

function listOf<Entry extends z.ZodType>(entry: Entry): z.ZodType<z.output<Entry>[]> {
  return z.preprocess((value) => value ?? [], z.array(entry));
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the schema is the type
function kubeconfigIn(folder: string) {
  const file = text.transform((value) => value && path.resolve(folder, value));
  const cluster = z.object({
    server: z.url({ protocol: /^https?$/ }),
    'certificate-authority': file,
    'certificate-authority-data': base64,
    'insecure-skip-tls-verify': z.boolean().optional(),
    'tls-server-name': text,
    'proxy-url': text,
  });
  const user = z.object({
    token: text,
    tokenFile: file,
    'client-certificate': file,
    'client-certificate-data': base64,
    'client-key': file,
    'client-key-data': base64,
    exec: execPlugin(folder).nullish(),
    'auth-provider': z.unknown().optional(),
    username: text,
    as: text,
  });
  return z.object({
    'current-context': text,
    clusters: listOf(z.object({ name: z.string(), cluster })),
    users: listOf(z.object({ name: z.string(), user: user.nullish() })),
    contexts: listOf(z.object({ name: z.string(), context: z.object({ cluster: text, user: text, namespace: text }) })),
  });
}

type Kubeconfig = z.infer<ReturnType<typeof kubeconfigIn>>;
export type User = NonNullable<Kubeconfig['users'][number]['user']>;

function read(file: string): Kubeconfig {
  let document: unknown;
  try {
    document = load(readFileSync(file, 'utf8'));
  } catch (error) {
    const reason = error instanceof YAMLException ? 'it is not valid YAML' : messageOf(error);
    // eslint-disable-next-line preserve-caught-error -- a YAML error quotes the file, which holds credentials
    throw new Error(`cannot read the kubeconfig ${file}: ${reason}`);
  }
  const result = kubeconfigIn(path.dirname(file)).safeParse(document);
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => [issue.path.join('.'), issue.message].filter(Boolean).join(': '));
  throw new Error(`${file} is not a kubeconfig: ${problems.join('; ')}`);
}

export function fromKubeconfig(files: readonly string[], env: NodeJS.ProcessEnv, chosen?: string): ClusterAccess {
  const where = `the kubeconfig ${files.join(':')}`;
  const configs = files.filter((file) => existsSync(file)).map(read);
  if (configs.length === 0) throw new Error(`${where} does not exist`);

  function named<Entry extends { name: string }>(what: string, name: string, of: (from: Kubeconfig) => Entry[]): Entry {
    const entry = configs.flatMap(of).find((candidate) => candidate.name === name);
    if (!entry) throw new Error(`${where} has no ${what} named "${name}"`);
    return entry;
  }

  const current = chosen ?? configs.map((config) => config['current-context']).find(Boolean);
  if (!current) throw new Error(`${where} has no current context: choose one with kubectl config use-context`);
  const { context } = named('context', current, (config) => config.contexts);
  const { cluster } = named('cluster', context.cluster ?? '', (config) => config.clusters);
  const user = context.user ? named('user', context.user, (config) => config.users).user : undefined;

  // To ignore one of these would be to connect by another way, or as someone else.
  const unsupported = {
    'proxy-url': cluster['proxy-url'],
    'auth-provider': user?.['auth-provider'],
    username: user?.username,
    as: user?.as,
  };
  for (const [field, value] of Object.entries(unsupported)) {
    if (value) throw new Error(`${where} sets "${field}", which Fairlead does not support: use a context without it`);
  }

  const caFile = cluster['certificate-authority'];
  return {
    server: new URL(cluster.server),
    namespace: context.namespace,
    trust: () => ({
      ca: cluster['certificate-authority-data'] ?? (caFile && readFileSync(caFile)),
      servername: cluster['tls-server-name'],
      rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
    }),
    credentials: user?.exec ? fromPlugin(user.exec, env) : fromUser(user ?? {}),
  };
}
