/** The registry mode: which address is dialled for a repository, and the Secret that sets the registry module up. */
import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { joinPort } from '../../api/ip.ts';
import { PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { PlatformSettings } from '../../api/platform-settings.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { metadata, namespacedKind, type Kind, type KubeObject } from '../../kube/kind.ts';
import { SECRETS, secretText, type WithData } from '../../kube/kinds.ts';
import { authorityIn, dataOf, encoded, pairIn, renewedAuthority, serverPair } from '../../kube/tls-secrets.ts';
import type { WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum, parseJsonStream, type JsonObject } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import { loop, runAll } from '../loop.ts';
import { REGISTRY_SECRET, repositoryOf } from '../values/facts.ts';
import { accessOf, basic, hostOf, type Access } from './access.ts';
import { GATEWAY, gatewayConfig, READER, WRITER, type GatewayConfig } from './gateway-config.ts';

export const IN_CLUSTER = `${GATEWAY.host}:${GATEWAY.port}/${GATEWAY.path}`;

export interface ModeOptions {
  readonly client: Client;
  readonly log: Logger;
  /** The platform's own. */
  readonly image: string;
  readonly settings: () => PlatformSettings | undefined;
  readonly onChange: () => void;
}

const service = z.object({ metadata, spec: z.object({ clusterIP: z.string().optional() }) });
const SERVICES = namespacedKind('v1', 'Service', service);
const CA_SECRET = 'registry-ca';
const RENEWAL_CHECK_MS = 3_600_000;

export class RegistryMode {
  readonly synced: Promise<unknown>;
  readonly #options: ModeOptions;
  readonly #informers: Pick<Informer<KubeObject>, 'run' | 'synced' | 'hasSynced'>[] = [];
  readonly #work: WorkQueue<string>;
  readonly #secrets: Readonly<Record<'registry' | 'gateway' | 'ca', Informer<WithData>>>;
  readonly #service: Informer<z.infer<typeof service>>;

  constructor(options: ModeOptions) {
    const { client, log } = options;
    const onChange = (): void => (this.wake(), options.onChange());
    const watch = <T extends KubeObject>(kind: Kind<T>, name: string): Informer<T> => {
      const informer = new Informer(client, kind, {
        namespace: PLATFORM_NAMESPACE,
        fieldSelector: `metadata.name=${name}`,
        log,
        onChange,
      });
      this.#informers.push(informer);
      return informer;
    };
    this.#options = options;
    this.#secrets = {
      registry: watch(SECRETS, REGISTRY_SECRET),
      gateway: watch(SECRETS, GATEWAY.secret),
      ca: watch(SECRETS, CA_SECRET),
    };
    this.#service = watch(SERVICES, GATEWAY.service);
    this.#work = loop(log, 'set up the', (_, signal) => this.#reconcile(signal));
    this.synced = Promise.all(this.#informers.map(({ synced }) => synced));
  }

  get #mode(): NonNullable<NonNullable<PlatformSettings['registry']>['mode']> {
    return this.#options.settings()?.registry?.mode ?? 'Unmanaged';
  }

  get #registrySecret(): WithData | undefined {
    return this.#secrets.registry.list()[0];
  }

  get #gatewaySecret(): WithData | undefined {
    return this.#secrets.gateway.list()[0];
  }

  get #clusterIp(): string | undefined {
    return this.#service.list()[0]?.spec.clusterIP;
  }

  /** It changes when a repository may be reached in another way. */
  get mark(): string {
    return checksum([
      this.#options.settings()?.registry,
      this.#registrySecret?.data,
      this.#gatewaySecret?.data,
      this.#clusterIp,
    ]);
  }

  /** Global values, which turn the registry module on and restart its pods. */
  get facts(): JsonObject {
    const secret = this.#gatewaySecret;
    const mode = gatewayConfig.safeParse(parseJsonStream(secretText(secret, 'config.json'))?.[0]).data?.mode;
    return mode ? { internal: { registry: { mode, checksum: checksum(secret?.data) } } } : {};
  }

  /** How to reach a repository now. Throws if the mode forbids it. */
  route(access: Access): Access {
    const isUnder = (root: string | undefined): boolean => !!root && `${access.repo}/`.startsWith(`${root}/`);
    if (this.#mode === 'Unmanaged') {
      const upstream = isUnder(IN_CLUSTER) ? this.#upstream() : undefined;
      return upstream ? { ...upstream, repo: access.repo.replace(IN_CLUSTER, upstream.repo) } : access;
    }
    const root = [IN_CLUSTER, this.#upstream()?.repo].find(isUnder);
    if (!root && this.#mode === 'Local')
      throw new Error(`the registry mode Local dials no other registry: use a repository under ${IN_CLUSTER}`);
    if (!root) return access;
    const [secret, ip] = [this.#gatewaySecret, this.#clusterIp];
    if (!secret || !ip)
      throw new Error(`the registry mode ${this.#mode} waits for the module registry to be installed`);
    return {
      ...{ repo: IN_CLUSTER + access.repo.slice(root.length), isPlain: false, ca: secretText(secret, 'ca.crt') },
      login: { username: READER, password: secretText(secret, READER) },
      // A pod on the host's network has no cluster DNS.
      via: joinPort(ip, GATEWAY.port),
    };
  }

  /** Of the platform's images and channels. */
  platformRoot(): Access {
    const upstream = this.#mode === 'Unmanaged' ? this.#upstream() : { repo: IN_CLUSTER, isPlain: false };
    if (!upstream) throw new Error(`no registry is known: create the Secret ${PLATFORM_NAMESPACE}/${REGISTRY_SECRET}`);
    return this.route(upstream);
  }

  /** Where nodes pull the platform from. Undefined if nothing says, and then only the tag changes. */
  imageRepository(): string | undefined {
    if (this.#mode !== 'Unmanaged') return IN_CLUSTER;
    const isLeaving = !this.#registrySecret && repositoryOf(this.#options.image) === IN_CLUSTER;
    if (isLeaving || this.#options.settings()?.registry?.unmanaged) return this.#upstream()?.repo;
    return (
      this.#registrySecret && (secretText(this.#registrySecret, 'imagesRegistry').trim() || this.#upstream()?.repo)
    );
  }

  wake(): void {
    this.#work.add('registry module');
  }

  async run(signal: AbortSignal): Promise<void> {
    await runAll([...this.#informers, this.#work], signal);
  }

  #upstream(): Access | undefined {
    const { settings, image } = this.#options;
    const { direct, proxy, unmanaged } = settings()?.registry ?? {};
    // Once the platform runs from the in-cluster address, only an earlier mode's settings may know the way out.
    const earlier = !this.#registrySecret && repositoryOf(image) === IN_CLUSTER ? (proxy ?? direct) : undefined;
    const written = { Unmanaged: unmanaged ?? earlier, Direct: direct, Proxy: proxy ?? direct, Local: undefined }[
      this.#mode
    ];
    if (written) {
      const { imagesRepo, username, license, password = license } = written;
      return accessOf({ ...written, repo: imagesRepo, login: username ?? (license && 'license-token'), password });
    }
    const secret = this.#registrySecret;
    const [scheme, ca, address, path, whole] = ['scheme', 'ca', 'address', 'path', 'imagesRegistry'].map((key) =>
      secretText(secret, key).trim(),
    );
    if (secret)
      return accessOf({
        repo: address ? address + (path ?? '') : (whole ?? ''),
        scheme,
        ca,
        dockerCfg: secret.data?.['.dockerconfigjson'],
      });
    const repo = repositoryOf(image);
    return repo !== IN_CLUSTER && repo.includes('/') && /[.:]/.test(hostOf(repo)) ? accessOf({ repo }) : undefined;
  }

  async #reconcile(signal: AbortSignal): Promise<number | undefined> {
    const { client, settings, image } = this.#options;
    if (!settings() || this.#informers.some(({ hasSynced }) => !hasSynced)) return undefined;
    const [mode, secret, ref] = [
      this.#mode,
      this.#gatewaySecret,
      { name: GATEWAY.secret, namespace: PLATFORM_NAMESPACE },
    ];
    if (mode === 'Unmanaged') {
      // The module stays for as long as this very pod's image comes from it.
      if (secret && repositoryOf(image) !== IN_CLUSTER) await client.delete(SECRETS, ref, {}, signal);
      return undefined;
    }
    const upstream = mode === 'Local' ? undefined : this.#upstream();
    if (mode !== 'Local' && !upstream)
      throw new Error(`the mode ${mode} needs registry.${mode.toLowerCase()}.imagesRepo`);
    const data = await this.#gatewayData({ version: 1, mode, upstream }, signal);
    if (checksum(data) !== checksum(secret?.data))
      this.#secrets.gateway.observe(
        await client.apply(SECRETS, ref, { data }, { fieldManager: FIELD_MANAGER }, signal),
      );
    return RENEWAL_CHECK_MS;
  }

  async #gatewayData(config: GatewayConfig, signal: AbortSignal): Promise<Record<string, string>> {
    const [secret, ip, now] = [this.#gatewaySecret, this.#clusterIp, Date.now()];
    const stored = authorityIn(this.#secrets.ca.list()[0]);
    const authority = await renewedAuthority(CA_SECRET, stored, now);
    const ref = { name: CA_SECRET, namespace: PLATFORM_NAMESPACE };
    if (authority !== stored)
      this.#secrets.ca.observe(
        await this.#options.client.apply(
          SECRETS,
          ref,
          { data: dataOf(authority) },
          { fieldManager: FIELD_MANAGER },
          signal,
        ),
      );
    let pair = pairIn(secret);
    if (!pair?.certificate.endsWith(authority.certificate) || now >= pair.renewAt || (ip && !pair.parsed.checkIP(ip)))
      pair = await serverPair(authority, [GATEWAY.host, 'localhost', '127.0.0.1', ...(ip ? [ip] : [])], now);
    const [reader = '', writer = ''] = [READER, WRITER].map(
      (name) => secretText(secret, name) || randomBytes(24).toString('base64url'),
    );
    // For containerd, which cannot resolve a Service's name.
    const host = JSON.stringify(`https://${joinPort(ip ?? GATEWAY.host, GATEWAY.port)}`);
    const hosts = `[host.${host}]\ncapabilities = ["pull", "resolve"]\nca = "ca.crt"\n[host.${host}.header]\nauthorization = "${basic({ username: READER, password: reader })}"\n`;
    const texts = { 'ca.crt': authority.certificate, 'config.json': JSON.stringify(config), 'hosts.toml': hosts };
    return { ...dataOf(pair, texts), ...encoded({ [READER]: reader, [WRITER]: writer }) };
  }
}
