// What each chart's values may be. A misspelt key is an error, and a number may be in quotes.
import * as z from 'zod';

const section = (shape) => z.strictObject(shape).partial().nullable();
const anyCase = (...words) => {
  const spell = (word) => [...word].map((letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`).join('');
  return z.string().regex(new RegExp(`^(${words.map(spell).join('|')})$`));
};
const whole = (min, max) => z.union([z.int().min(min).max(max), z.string().regex(/^[0-9]+$/)]);

const map = z.looseObject({});
const texts = z.record(z.string(), z.string());
const port = whole(1, 65535);
const tableId = whole(256, 2 ** 32 - 1);
const hostPath = z.string().regex(/^\//);
const time = z.string().regex(/^([0-9.]+(ms|s|m|h))+$/);
const probes = z.array(z.string().regex(/^[^,]+:[0-9]+$/));
const placement = { priorityClassName: z.string(), nodeSelector: texts, tolerations: z.array(map) };

const SHARED = {
  image: section({
    repository: z.string().nullable(),
    tag: z.union([z.string(), z.number()]).nullable(),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).nullable(),
  }),
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
  monitoring: section({ serviceMonitors: z.boolean(), alerts: z.boolean(), dashboard: z.boolean(), labels: texts }),
};
const global = z.looseObject({ ...SHARED, platform: z.boolean(), highAvailability: z.boolean() }).partial();

/** Helm takes a key with nothing under it as an order to drop its defaults, and no pod can do without these. */
const NEEDED = ['agent', 'controller', 'crds', 'router', 'webhookHandler'];

/** `moduleKey` is where a platform module has its values. */
const part = (moduleKey, shape) =>
  section({
    ...shape,
    ...SHARED,
    logLevel: anyCase('debug', 'info', 'warn', 'warning', 'error'),
    enabled: z.boolean(),
    global,
    [moduleKey]: map,
    'fairlead-library': map,
  });

const CONTROLLER = {
  crds: section({ upgrade: z.boolean() }),
  controller: section({ replicas: whole(0, 9), ...placement, resources: map }),
};

const VALUES = {
  fairlead: section({ global, 'static-routing-manager': map, 'ipruler-agent': map, ingress: map, platform: map }),
  platform: part('platform', {
    highAvailability: z.boolean(),
    moduleValues: map,
    controller: section({
      hookTimeout: time,
      scanInterval: time,
      updateTimeout: time,
      hostNetwork: z.boolean(),
      downloadedDir: hostPath,
      ...placement,
      resources: map,
    }),
    webhookHandler: section({ rules: z.array(map), ...placement, resources: map }),
  }),
  registry: part('registry', {
    registryEnabled: z.boolean(),
    persistentVolumeClaim: z.string(),
    node: z.string(),
    dataDir: hostPath,
    containerdHostsDir: z.string().regex(/^(\/|$)/),
    resources: map,
  }),
  'cni-simple-bridge': part('cniSimpleBridge', {
    mtu: whole(576, 65535),
    configDir: hostPath,
    binDir: hostPath,
    ...placement,
    resources: map,
  }),
  'static-routing-manager': part('staticRoutingManager', {
    namespace: z.string().regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/),
    routingTableIDMin: tableId,
    routingTableIDMax: tableId,
    waveTimeout: time,
    ...CONTROLLER,
    agent: section({
      probes,
      stateDir: hostPath,
      healthPort: port,
      trace: z.boolean(),
      metricsPort: port,
      ...placement,
      resources: map,
    }),
  }),
  ingress: part('ingress', {
    domain: z.string().regex(/^([a-zA-Z0-9]([-a-zA-Z0-9.]*[a-zA-Z0-9])?)?$/),
    default: section({ annotations: texts, spec: map }),
    router: section({ readSecrets: z.boolean(), resources: map }),
    ...CONTROLLER,
  }),
  'ipruler-agent': part('iprulerAgent', {
    'agent-config': section({
      mode: anyCase('api', 'ConfigBased'),
      'api-port': port,
      'config-reload-duration-seconds': whole(1, 2_000_000),
      'enable-persistence': z.union([z.boolean(), anyCase('true', 'false', 'yes', 'no', 'on', 'off')]),
    }),
    resources: map.nullable(),
    'ipruler-config': z.union([map, z.string()]).nullable(),
    nameOverride: z.string(),
    fullnameOverride: z.string(),
    api: section({ token: z.string(), existingSecret: z.string(), allowFrom: z.array(z.string()) }),
    probeApiServer: z.boolean(),
    probes,
    allowMainTableSync: z.boolean(),
    stateDir: hostPath,
    metricsPort: port,
    ...placement,
  }),
};

/** What a module's ModuleConfig may set. The defaults stay in its values.yaml. */
export function settingsSchema(chart) {
  const { properties } = z.toJSONSchema(VALUES[chart].unwrap(), { target: 'openapi-3.0' });
  const isForHelm = (key) =>
    /^((registryE|e)nabled|global|fairlead-library|staticRoutingManager|iprulerAgent|ingress|registry|cniSimpleBridge|\w+Override)$/.test(
      key,
    );
  const settings = Object.entries(properties).filter(([key]) => !isForHelm(key));
  // In a module's schema, a union with no word on further fields would refuse every mapping.
  const open = settings.map(([key, each]) => [key, each.type ? each : { ...each, additionalProperties: true }]);
  return { type: 'object', properties: Object.fromEntries(open) };
}

export function valuesSchema(chart) {
  const schema = z.toJSONSchema(VALUES[chart].unwrap(), { target: 'draft-7' });
  const required = NEEDED.filter((key) => key in schema.properties);
  return required.length > 0 ? { ...schema, required } : schema;
}
