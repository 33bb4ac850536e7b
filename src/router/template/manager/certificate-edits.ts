/** Plans what a route's change means for the certificates that HAProxy shows. */
import type { Command } from '../../../haproxy/commands.ts';
import { addListEntry, addStored } from '../../../haproxy/tls-commands.ts';
import { pemFile } from '../folders.ts';
import { certificateHostName, ownCertificateOf } from '../maps.ts';
import type { ServiceAliasConfig } from '../types.ts';

export interface CertificateStore {
  readonly list: string | undefined;
  readonly folder: string;
  /** By route. */
  readonly served: ReadonlyMap<string, { readonly alias: ServiceAliasConfig }>;
}

function shownBy(alias: ServiceAliasConfig | undefined): { name: string; pem: string } | undefined {
  const own = alias && ownCertificateOf(alias);
  return (
    own && {
      name: certificateHostName(alias.host, alias.isWildcard),
      pem: `${own.privateKey.trimEnd()}\n${own.contents}`,
    }
  );
}

/** Only a blueprint's certificate comes live. Its pool shares it, so its line has no `alpn`, and no other line changes. */
export function planCertificate(
  { list, folder, served }: CertificateStore,
  id: string,
  alias: ServiceAliasConfig | undefined,
): Command[] {
  const [old, now] = [shownBy(served.get(id)?.alias), shownBy(alias)];
  if (old?.name === now?.name && old?.pem === now?.pem) return [];
  if (old || !now) throw new Error('its certificate has to go');
  if (!list) throw new Error('HAProxy has not loaded cert_config.map');
  for (const [other, each] of served) {
    if (shownBy(each.alias)?.name === now.name)
      throw new Error(`the route ${other} has a certificate for its host too`);
  }
  const file = pemFile(folder, id);
  return [...addStored('cert', file, now.pem), addListEntry(list, `${file} ${now.name}`)];
}
