/** What a router would do with one request. It sends none. */
import type { RequestFinding, RequestQuestion } from '../../api/findings/router.ts';
import { formatPrefix } from '../../api/ip.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { fieldIn } from '../proxy/fields.ts';
import { endpointsOf, servicesOf } from './backends.ts';
import { coversHost } from './certificate.ts';
import { decide, targetOf, type Decision } from './decision.ts';
import { differencesBetween } from './differences.ts';
import { nearMissesOf } from './near-misses.ts';
import { declaredSide, runningSide } from './sides.ts';
import { identityOf, type Subject } from './subject.ts';

const NOT_ASKED =
  "the proxy itself was not asked, since a template configures it: this is what the router's routes say";

function routeOf({ placed, value = '', rewritten }: Decision): RequestFinding['route'] {
  if (!placed) return undefined;
  const { namespace, name, host, path, match, termination, traffic } = placed.route;
  const kind = placed.key.startsWith('Ingress ') ? 'Ingress' : 'Route';
  const allowlist = fieldIn(value, 'allowlist') ? traffic.allowlist?.map(formatPrefix) : undefined;
  return { kind, namespace, name, host, path, match, termination, balance: traffic.balance, allowlist, rewritten };
}

async function inForce(
  { settings, proxy, unready }: Subject,
  question: RequestQuestion,
  declared: Decision,
): Promise<{ decision: Decision; differences: string[] }> {
  const without = (is: 'no-proxy' | 'no-handshake', message: string): { decision: Decision; differences: [] } => ({
    decision: { outcome: { is, message }, placed: declared.placed, value: declared.value },
    differences: [],
  });
  if (!proxy.hasStarted) return without('no-proxy', unready ?? 'the proxy has not started');
  if (question.scheme === 'https' && proxy.hasHttps === false)
    return without('no-handshake', "the router's HTTPS port is not open");
  const serving = proxy.serving?.bind(proxy);
  if (!serving) return { decision: declared, differences: [NOT_ASKED] };

  const ask = async (): Promise<Decision> => decide(runningSide(await serving()), question, settings);
  try {
    // A reload closes the connections to the process that it replaces.
    const decision = await ask().catch(ask);
    return { decision, differences: differencesBetween(decision, declared, (key) => proxy.isPending(key)) };
  } catch (error) {
    return without('no-proxy', messageOf(error));
  }
}

export async function explainRequest(subject: Subject, question: RequestQuestion): Promise<RequestFinding> {
  const { settings, table, proxy, defaultCertificate } = subject;
  const side = declaredSide(proxy.routes, targetOf(question), settings, defaultCertificate);
  const declared = await decide(side, question, settings);
  const nearMisses = nearMissesOf(question, declared.placed, table, settings.policy);
  const { decision, differences } = await inForce(subject, question, declared);
  const { outcome, leaf, placed, servers = [] } = decision;
  return {
    router: identityOf(subject),
    certificate: leaf && {
      ...leaf.particulars,
      coversHost: coversHost(leaf.particulars, question.host),
      clientCertificate: settings.tls.clientCertificates,
    },
    route: routeOf(decision),
    nearMisses,
    outcome,
    services: placed && outcome.is !== 'redirect' ? servicesOf(placed.key, table) : [],
    endpoints: endpointsOf(servers, placed?.route.servers ?? []),
    differences,
  };
}
