/** The Secret and ConfigMaps that a spec names. A router does not start with a bad one, so they are judged first. */
import { CLIENT_CA_FILE, PAGE_FILES, variablesOf } from './environment.ts';
import { secretText, type WithData } from '../../kube/kinds.ts';
import { CONFIG_NAMESPACE, ROUTER_NAMESPACE } from './names.ts';
import { invalid, type Problem } from './problem.ts';
import type { Shard } from './shard.ts';

export type Variables = Readonly<Record<string, string>>;

/** The router's own judgement. Each gives what is wrong, and never quotes a key. */
export interface RouterChecks {
  readonly variables: (variables: Variables) => readonly { readonly name: string; readonly message: string }[];
  readonly certificate: (certificate: string, key: string) => string | undefined;
  readonly authority: (pem: string) => string | undefined;
  readonly errorPage: (page: Buffer, variables: Variables) => string | undefined;
}

export interface Sources {
  readonly checks: RouterChecks;
  readonly secret: (name: string) => WithData | undefined;
  readonly configMap: (name: string) => WithData | undefined;
}

/** The operator's own copy of a ConfigMap. */
export type CopyOf = (part: 'clientCa' | 'errorPages') => WithData | undefined;

/** By file name. The pods mount copies, which keep the last good version if the original goes or turns bad. */
export type Files = ReadonlyMap<string, Buffer>;

export interface Contents {
  readonly clientCa?: Files;
  readonly errorPages?: Files;
  readonly problems: readonly Problem[];
  /** What is wrong with the ConfigMaps for which a copy stands in. */
  readonly covered?: readonly Problem[];
}

export function filesIn({ data = {}, binaryData = {} }: WithData, names: readonly string[]): Files {
  const bytesOf = (name: string): Buffer | undefined => {
    const [text, binary] = [data[name], binaryData[name]];
    return text ? Buffer.from(text) : binary ? Buffer.from(binary, 'base64') : undefined;
  };
  return new Map(names.flatMap((name) => [bytesOf(name) ?? []].flat().map((bytes) => [name, bytes] as const)));
}

function certificateProblems({ spec }: Shard, { secret, checks }: Sources): Problem[] {
  const name = spec.defaultCertificate?.name;
  if (!name) return [];
  const found = secret(name);
  const subject = `spec.defaultCertificate: the Secret ${ROUTER_NAMESPACE}/${name}`;
  if (!found) return [{ reason: 'SecretMissing', message: `${subject} does not exist` }];
  const certificate = secretText(found, 'tls.crt');
  const flaw = certificate ? checks.certificate(certificate, secretText(found, 'tls.key')) : 'it has no tls.crt';
  return flaw ? [{ reason: 'SecretInvalid', message: `${subject} is unusable: ${flaw}` }] : [];
}

/** `copyOf` is for the settings in force alone: a copy says nothing of a ConfigMap that an edit names. */
export function contentsOf(shard: Shard, sources: Sources, copyOf?: CopyOf): Contents {
  const { checks } = sources;
  const { clientTLS, httpErrorCodePages } = shard.spec;
  const given = variablesOf(shard);
  const variables = Object.fromEntries(given.map(({ name, value }) => [name, value]));
  const refused = checks.variables(variables).map(({ name, message }) => {
    return invalid(`${given.find((each) => each.name === name)?.source ?? 'spec'} is invalid (as ${name}): ${message}`);
  });
  if (refused.length > 0) return { problems: refused };

  const problems = certificateProblems(shard, sources);
  const covered: Problem[] = [];
  const read = (
    part: Parameters<CopyOf>[0],
    field: string,
    name: string,
    keys: string[],
    check: (bytes: Buffer) => string | undefined,
  ): Files | undefined => {
    const flawOf = (configMap: WithData): string | undefined => {
      const files = filesIn(configMap, keys);
      const flaws = [...files].flatMap(([key, bytes]) => [check(bytes) ?? []].flat().map((flaw) => `${key}: ${flaw}`));
      return files.size === 0 ? `it has no ${keys.join(' or ')}` : flaws[0];
    };
    const found = sources.configMap(name);
    const flaw = found && flawOf(found);
    if (found && !flaw) return filesIn(found, keys);
    const problem = found
      ? {
          reason: 'ConfigMapInvalid',
          message: `${field}: the ConfigMap ${found.metadata.namespace}/${name} is unusable: ${flaw}`,
        }
      : {
          reason: 'ConfigMapMissing',
          message: `${field}: there is no ConfigMap ${name} in ${ROUTER_NAMESPACE}, nor one that the operator may read in ${CONFIG_NAMESPACE}`,
        };
    const copy = copyOf?.(part);
    if (!copy || flawOf(copy)) return void problems.push(problem);
    covered.push(problem);
    return filesIn(copy, keys);
  };
  const clientCa = clientTLS?.clientCertificatePolicy
    ? read('clientCa', 'spec.clientTLS.clientCA', clientTLS.clientCA?.name ?? '', [CLIENT_CA_FILE], (bytes) =>
        checks.authority(bytes.toString()),
      )
    : undefined;
  const errorPages = httpErrorCodePages?.name
    ? read('errorPages', 'spec.httpErrorCodePages', httpErrorCodePages.name, Object.values(PAGE_FILES), (bytes) =>
        checks.errorPage(bytes, variables),
      )
    : undefined;
  return { clientCa, errorPages, problems, covered };
}
