/** A router as those who ask about it see it. */
import type { RouterSummary } from '../../api/findings/router.ts';
import type { Certificate } from '../model.ts';
import type { Proxy } from '../observation.ts';
import type { RouterSettings } from '../settings.ts';
import type { RouteTable } from '../table.ts';

export interface Subject {
  readonly settings: RouterSettings;
  readonly table: RouteTable;
  readonly proxy: Pick<Proxy, 'routes' | 'addresses' | 'hasStarted' | 'hasHttps' | 'isPending' | 'serving'>;
  readonly defaultCertificate: Certificate;
  readonly unready: string | undefined;
  readonly input: string | undefined;
}

export function identityOf({ settings, proxy, unready, input }: Subject): RouterSummary['router'] {
  const { name, uplink, proxyProtocol, httpPort, httpsPort, shard } = settings;
  const selectors = Object.entries({
    'the namespace': shard.namespace,
    labels: shard.labels,
    fields: shard.fields,
    'namespace labels': shard.namespaceLabels,
  });
  const selects = selectors.flatMap(([what, text]) => (text ? `${what} ${text}` : [])).join(' and ') || undefined;
  const ports = proxy.hasStarted ? { http: httpPort, https: proxy.hasHttps === false ? undefined : httpsPort } : {};
  return { name, uplink, addresses: [...proxy.addresses], ports, proxyProtocol, selects, unready, input };
}
