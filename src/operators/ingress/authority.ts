/** Keeps the Secret router-ca. One that the user made, or that another CA issued, is signed with and never written. */
import { X509Certificate } from 'node:crypto';
import type { Client } from '../../kube/client.ts';
import { isSelfSigned } from '../../pki/issuer.ts';
import type { Logger } from '../../telemetry/log.ts';
import { authorityIn, dataOf, TLS_SECRET, type Held } from '../../kube/tls-secrets.ts';
import { freshAuthority } from './certificates.ts';
import { SECRETS, secretText, type WithData } from '../../kube/kinds.ts';
import { CA_SECRET, MANAGER, MANAGER_LABEL, OPERATOR_NAMESPACE } from './names.ts';
import type { Problem } from './problem.ts';
import type { RouterChecks } from './references.ts';
import type { Watch } from './watch.ts';

export interface Authority {
  readonly ca?: Held;
  readonly problems: readonly Problem[];
}

const SUBJECT = `the Secret ${OPERATOR_NAMESPACE}/${CA_SECRET}`;

function isIssuedByAnother(secret: WithData): boolean {
  try {
    return !isSelfSigned(new X509Certificate(secretText(secret, 'tls.crt')));
  } catch {
    return false;
  }
}

/** Nothing is signed with it, so the routers keep the certificates that they have. */
export function unusableAuthority(flaw: string): Problem {
  return {
    reason: 'SecretInvalid',
    message: `${SUBJECT} is unusable: ${flaw}: replace it, or delete it to have one made`,
  };
}

function usersOwn(ca: Held | undefined, now: number): Authority {
  if (!ca) return { problems: [unusableAuthority("it does not hold a CA's certificate with its RSA or ECDSA key")] };
  if (now < ca.renewAt) return { ca, problems: [] };
  const remedy = isSelfSigned(ca.parsed)
    ? `replace it, or label it ${MANAGER_LABEL}=${MANAGER} to have it renewed`
    : 'have its issuer renew it';
  const message = `${SUBJECT} is not the operator's, and runs out on ${ca.parsed.validTo}: ${remedy}`;
  return { ca, problems: [{ reason: 'AuthorityExpiring', message }] };
}

export async function ensureAuthority(
  client: Client,
  log: Logger,
  watch: Watch<WithData>,
  checks: RouterChecks,
  signal: AbortSignal,
): Promise<Authority> {
  const secret = watch.get(CA_SECRET);
  const current = authorityIn(secret);
  // Its chain ends up in every router's, and the curves that a router takes are those that can sign here.
  const flaw = current && checks.certificate(current.certificate, current.key);
  if (flaw) return { problems: [unusableAuthority(flaw)] };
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
