/** How commands read a debug page: from the socket if the leader is here, and otherwise through the API server. */
import * as z from 'zod';
import { CORE_MODULE, PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { Client } from '../../kube/client.ts';
import { LEASES } from '../../kube/kinds.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { LEADER_LEASE, leaderPodOf } from '../leadership.ts';
import { PROXIED } from './access.ts';
import { askSocket } from './socket.ts';

export const DEBUG_PORT = 4204;
/** The shortest that the API server gives. */
const TOKEN_SECONDS = 600;

async function askPod(client: Client, page: string): Promise<string> {
  const lease = await client.get(LEASES, LEADER_LEASE);
  const [pod, holder] = [leaderPodOf(lease), lease?.spec.holderIdentity];
  if (!holder) throw new Error('no controller runs the platform in this cluster');
  if (!pod) throw new Error(`the leader ${holder} is no pod: run this on its host, with its --state-dir`);
  const call = { lane: 'objects', signal: undefined } as const;
  const minted = await client.transport
    .json({
      ...call,
      method: 'POST',
      path: `/api/v1/namespaces/${PLATFORM_NAMESPACE}/serviceaccounts/${CORE_MODULE}/token`,
      body: { spec: { audiences: [PROXIED.audience], expirationSeconds: TOKEN_SECONDS } },
    })
    .catch((error: unknown) => {
      throw new Error(`cannot get a token for the debug pages: ${messageOf(error)}`, { cause: error });
    });
  const { token } = z.object({ status: z.object({ token: z.string() }) }).parse(minted).status;
  const path = `/api/v1/namespaces/${pod.namespace}/pods/https:${pod.name}:${DEBUG_PORT}/proxy${page}`;
  return client.transport.text({ ...call, method: 'GET', path, headers: { [PROXIED.header]: token } });
}

/** With no `stateDir`, the socket is not tried. */
export async function readDebugPage(
  page: string,
  stateDir: string | undefined,
  connect: () => Promise<Client>,
): Promise<string> {
  const local = stateDir === undefined ? undefined : await askSocket(stateDir, page);
  if (local?.status === 200) return local.body;
  if (local) throw new Error(z.object({ message: z.string() }).parse(JSON.parse(local.body)).message);
  const client = await connect();
  return askPod(client, page).finally(() => client.close());
}
