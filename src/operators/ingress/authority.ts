/** Keeps the Secret router-ca. One that the user made, or that another CA issued, is signed with and never written. */
import { X509Certificate } from 'node:crypto';
import type { Client } from '../../kube/client.ts';
import { isSelfSigned } from '../../pki/issuer.ts';
import type { Logger } from '../../telemetry/log.ts';
import { authorityIn, dataOf, freshAuthority, TLS_SECRET, type Held } from './certificates.ts';
import { SECRETS, secretText, type WithData } from './kinds.ts';
import { CA_SECRET, MANAGER, MANAGER_LABEL, OPERATOR_NAMESPACE } from './names.ts';
import type { Problem } from './problem.ts';
import type { Watch } from './watch.ts';

export interface Authority {
  readonly ca?: Held;
  readonly problems: readonly Problem[];
}

function isIssuedByAnother(secret: WithData): boolean {
  try {
    return !isSelfSigned(new X509Certificate(secretText(secret, 'tls.crt')));
  } catch {
    return false;
  }
}

function remedyFor(ca: Held | undefined): string {
  if (!ca) return 'replace it, or delete it to have one made';
  if (!isSelfSigned(ca.parsed)) return 'have its issuer renew it';
  return `replace it, or label it ${MANAGER_LABEL}=${MANAGER} to have it renewed`;
}

function usersOwn(ca: Held | undefined, now: number): Authority {
  if (ca && now < ca.renewAt) return { ca, problems: [] };
  const flaw = ca ? `runs out on ${ca.parsed.validTo}` : "does not hold a CA's certificate with its RSA or ECDSA key";
  const message = `the Secret ${OPERATOR_NAMESPACE}/${CA_SECRET} is not the operator's, and ${flaw}: ${remedyFor(ca)}`;
  return { ca, problems: [{ reason: ca ? 'AuthorityExpiring' : 'SecretInvalid', message }] };
}

export async function ensureAuthority(
  client: Client,
  log: Logger,
  watch: Watch<WithData>,
  signal: AbortSignal,
): Promise<Authority> {
  const secret = watch.get(CA_SECRET);
  const current = authorityIn(secret);
  if (secret && (secret.metadata.labels?.[MANAGER_LABEL] !== MANAGER || isIssuedByAnother(secret)))
    return usersOwn(current, Date.now());
  const ca = await freshAuthority(current, Date.now());
  if (ca === current) return { ca, problems: [] };
  const ref = { name: CA_SECRET, namespace: OPERATOR_NAMESPACE };
  const object = {
    metadata: secret?.metadata ?? { ...ref, labels: { [MANAGER_LABEL]: MANAGER } },
    ...TLS_SECRET,
    data: dataOf(ca),
  };
  watch.informer.observe(
    await (secret
      ? client.update(SECRETS, ref, object, { fieldManager: MANAGER }, signal)
      : client.create(SECRETS, object, signal)),
  );
  log.info(`${current ? 'renewed' : 'made'} the CA in the ${watch.describe(CA_SECRET)}`);
  return { ca, problems: [] };
}
