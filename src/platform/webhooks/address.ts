/** How the API server reaches a process's webhooks. */
import type { JsonObject } from '../json.ts';

export type WebhookAddress =
  | { readonly url: URL }
  | { readonly service: { readonly namespace: string; readonly name: string; readonly port: number } };

/** The name that the API server checks the certificate for. */
export function hostOf(address: WebhookAddress): string {
  if ('url' in address) return address.url.hostname.replace(/^\[(.*)\]$/, '$1');
  return `${address.service.name}.${address.service.namespace}.svc`;
}

export function clientConfigOf(address: WebhookAddress, ca: string, path: string): JsonObject {
  const target = 'url' in address ? { url: address.url.origin + path } : { service: { ...address.service, path } };
  return { ...target, caBundle: btoa(ca) };
}
