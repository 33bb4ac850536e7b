/** The settings that decide which routes are served, and how. `validate` needs these alone. */
import { DEFAULT_SETTINGS, type AdmissionPolicy } from '../../router/settings.ts';
import type { TableSettings } from '../../router/table.ts';
import type { Given } from './given.ts';
import { ADMISSION, ROUTE_DEFAULTS } from './table.ts';

function policyOf(given: Given): AdmissionPolicy {
  const policy = {
    allowWildcardRoutes: given.get(ADMISSION.allowWildcards) ?? false,
    namespaceOwnershipCheck: !given.get(ADMISSION.shareHosts),
    allowedDomains: given.get(ADMISSION.allowedDomains) ?? [],
    deniedDomains: given.get(ADMISSION.deniedDomains) ?? [],
    routerDomain: given.get(ADMISSION.domain) ?? '',
    hostnameTemplate: given.get(ADMISSION.hostnameTemplate) ?? '',
    overrideHostname: given.get(ADMISSION.overrideHostname) ?? false,
    overrideDomains: given.get(ADMISSION.overrideDomains) ?? [],
    extendedValidation: given.get(ADMISSION.extendedValidation) ?? true,
    allowExternalCertificates: given.get(ADMISSION.externalCertificates) ?? true,
  };
  if (policy.hostnameTemplate === '') {
    const message = `it needs ${given.nameOf(ADMISSION.hostnameTemplate)}.`;
    if (policy.overrideHostname) given.refuse(ADMISSION.overrideHostname, message);
    if (policy.overrideDomains.length > 0) given.refuse(ADMISSION.overrideDomains, message);
  }
  return policy;
}

export function tableSettingsOf(given: Given, fromFiles: boolean): TableSettings {
  const { defaults } = DEFAULT_SETTINGS;
  const balance = given.get(ROUTE_DEFAULTS.balance);
  return {
    policy: policyOf(given),
    shard: {
      namespace: given.get(ADMISSION.namespace) ?? '',
      labels: given.get(ADMISSION.labels) ?? '',
      fields: given.get(ADMISSION.fields) ?? '',
      // A project is a namespace, with the same labels.
      namespaceLabels: [given.get(ADMISSION.namespaceLabels), given.get(ADMISSION.projectLabels)]
        .filter(Boolean)
        .join(','),
    },
    defaults: {
      balance: balance ?? defaults.balance,
      passthroughBalance: given.get(ROUTE_DEFAULTS.passthroughBalance) ?? balance ?? defaults.passthroughBalance,
      forwarded: given.get(ROUTE_DEFAULTS.forwarded) ?? defaults.forwarded,
      cookieName: given.get(ROUTE_DEFAULTS.cookieName) ?? defaults.cookieName,
      checkIntervalMs: given.get(ROUTE_DEFAULTS.checkInterval) ?? defaults.checkIntervalMs,
    },
    allowLoopbackEndpoints: fromFiles,
  };
}
