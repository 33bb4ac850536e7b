/** Who may read the debug pages, which show modules' values and so their secrets. */
import type { IncomingHttpHeaders } from 'node:http';
import { CORE_MODULE, PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { Client } from '../../kube/client.ts';
import { tokenReviewer } from '../../kube/tokens.ts';
import type { Reply } from '../../telemetry/http.ts';

/** The API server's proxy takes Authorization for itself. A token in this header must be good for nothing else. */
export const PROXIED = { header: 'fairlead-token', audience: 'fairlead.io/debug' };

const resourceAttributes = {
  ...{ verb: 'get', group: 'apps', resource: 'deployments', subresource: 'debug' },
  ...{ namespace: PLATFORM_NAMESPACE, name: CORE_MODULE },
};

/** Gives the refusal, if there is one. */
export function debugGate(
  client: Client,
): (headers: IncomingHttpHeaders, signal: AbortSignal) => Promise<Reply | undefined> {
  const direct = tokenReviewer(client, { resourceAttributes });
  const proxied = tokenReviewer(client, { resourceAttributes, audiences: [PROXIED.audience] });
  return async (headers, signal) => {
    const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    const [review, token] = bearer ? [direct, bearer] : [proxied, headers[PROXIED.header]];
    const answer =
      typeof token === 'string' && token ? await review(token, signal).catch(() => undefined) : 'unauthenticated';
    switch (answer) {
      case 'allowed':
        return undefined;
      case 'unauthenticated':
        return {
          status: 401,
          body: { message: 'send a valid bearer token' },
          headers: { 'www-authenticate': 'Bearer' },
        };
      case 'forbidden':
        return {
          status: 403,
          body: { message: `it takes the right to get deployments/debug in ${PLATFORM_NAMESPACE}` },
        };
      case undefined:
        return { status: 503, body: { message: 'the API server cannot review the token now' } };
    }
  };
}
