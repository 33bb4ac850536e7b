/** What a standby asks of the leader: its readiness, and the answers of its webhooks. */
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { checkServerIdentity } from 'node:tls';
import type { Client } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { LEASES, type Lease } from '../kube/kinds.ts';
import type { Reply } from '../telemetry/http.ts';
import type { Logger } from '../telemetry/log.ts';
import { pageAnswers } from '../telemetry/probe.ts';
import type { Identity } from './identity.ts';
import { LEADER_LEASE, leaderPodOf, type LeaderPod } from './leadership.ts';
import type { Call } from './webhooks/server.ts';

export class Standby {
  readonly informer: Informer<Lease>;
  readonly #self: string;

  constructor(client: Client, self: string, log: Logger) {
    const selection = { namespace: LEADER_LEASE.namespace, fieldSelector: `metadata.name=${LEADER_LEASE.name}` };
    this.informer = new Informer(client, LEASES, { ...selection, log, onChange: () => undefined });
    this.#self = self;
  }

  /** The Lease, if another process holds it. */
  get #lease(): Lease | undefined {
    const lease = this.informer.get(LEADER_LEASE.name, LEADER_LEASE.namespace);
    return lease?.spec.holderIdentity && lease.spec.holderIdentity !== this.#self ? lease : undefined;
  }

  get leader(): string | undefined {
    return this.#lease?.spec.holderIdentity;
  }

  get #pod(): LeaderPod | undefined {
    return leaderPodOf(this.#lease);
  }

  /** A leader that is no pod cannot be asked, and counts as ready. Replicas have the same ports. */
  async leaderIsReady(port: number): Promise<boolean> {
    return this.#pod ? pageAnswers({ host: this.#pod.ip, port }, '/readyz', false) : this.leader !== undefined;
  }

  forward({ path, body }: Call, port: number, identity: Identity, signal: AbortSignal): Promise<Reply> | undefined {
    const send = async (host: string): Promise<Reply> => {
      const sent = request({
        ...{ method: 'POST', host, port, path, signal, ca: identity.ca },
        checkServerIdentity: (_, certificate) => checkServerIdentity(identity.names[0] ?? '', certificate),
      }).end(JSON.stringify(body));
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      const headers = { 'content-type': response.headers['content-type'] ?? '' };
      return { status: response.statusCode ?? 502, body: await text(response), headers };
    };
    return this.#pod && send(this.#pod.ip);
  }
}
