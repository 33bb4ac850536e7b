/** A program that uses every name of the library. The package's test compiles it outside the checkout, and runs it. */
import {
  newClusterServicesGetter,
  newFakeTemplateRouter,
  newHAProxyConfigManager,
  newListWatchServiceLookup,
  newTemplatePlugin,
  PROTOCOL_HTTP,
  PROTOCOL_HTTPS,
  PROTOCOL_TLS,
  ROUTER_EVENT_RELOAD_END,
  ROUTER_EVENT_RELOAD_ERROR,
  ROUTER_EVENT_RELOAD_START,
  SERVICE_ALIAS_CONFIG_STATUS_SAVED,
  ServiceUnit,
  TemplatePlugin,
  type Certificate,
  type ConfigManager,
  type ConfigManagerOptions,
  type Endpoint,
  type Route,
  type RouterEventType,
  type RouterInterface,
  type ServiceAliasConfig,
  type ServiceAliasConfigStatus,
  type ServiceLookup,
  type ServicesGetter,
  type TemplatePluginConfig,
} from 'fairlead/template-router';

const metadata = { namespace: 'shop', name: 'web' };
const route: Route = { metadata, spec: { host: 'shop.test', to: { name: 'web' } } };
const events: RouterEventType[] = [];

const options: ConfigManagerOptions = {
  connectionInfo: 'unix://work/haproxy.sock',
  commitInterval: 60_000,
  blueprintRoutes: [],
  blueprintRoutePoolSize: 1,
  maxDynamicServers: 2,
  wildcardRoutesAllowed: true,
};
const inner: ConfigManager = newHAProxyConfigManager(options);
const manager: ConfigManager = {
  initialize: (router, certPath) => inner.initialize(router, certPath),
  addBlueprint: (blueprint) => inner.addBlueprint(blueprint),
  removeBlueprint: (blueprint) => inner.removeBlueprint(blueprint),
  register: (id, added) => inner.register(id, added),
  addRoute: (id, routingKey, added) => inner.addRoute(id, routingKey, added),
  removeRoute: (id, removed) => inner.removeRoute(id, removed),
  replaceRouteEndpoints: (id, old, now, weight) => inner.replaceRouteEndpoints(id, old, now, weight),
  removeRouteEndpoints: (id, old) => inner.removeRouteEndpoints(id, old),
  notify: (event) => (events.push(event), inner.notify(event)),
  serverTemplateName: (id) => inner.serverTemplateName(id),
  serverTemplateSize: (id) => inner.serverTemplateSize(id),
  generateDynamicServerNames: (id) => inner.generateDynamicServerNames(id),
  close: () => inner.close?.(),
};

const config: TemplatePluginConfig = {
  workingDir: 'work',
  templatePath: 'template',
  reloadScriptPath: '/bin/true',
  reloadInterval: 0,
  reloadCallbacks: [() => console.log('reloading')],
  defaultCertificate: '',
  defaultCertificatePath: '',
  defaultCertificateDir: '',
  defaultDestinationCAPath: '',
  statsPort: 1936,
  statsUsername: 'admin',
  statsPassword: 'secret',
  includeUDP: false,
  allowWildcardRoutes: true,
  peerService: metadata,
  bindPortsAfterSync: false,
  maxConnections: '100',
  ciphers: 'modern',
  strictSNI: true,
  dynamicConfigManager: manager,
};

const idled = { ...metadata, annotations: { 'idling.alpha.openshift.io/idled-at': '2026-01-01T00:00:00Z' } };
const items = [{ metadata: idled, spec: { clusterIP: '10.96.0.7', ports: [{ port: 80 }] } }];
const getter: ServicesGetter = { list: async () => ({ items }) };
const lookup = newListWatchServiceLookup(getter, 60_000, 'shop');
await lookup.synced;

const plugin: TemplatePlugin = newTemplatePlugin(config, lookup satisfies ServiceLookup);
plugin.handleNamespaces(new Set(['shop']));
plugin.handleNode('ADDED', { metadata: { name: 'node-1' } });
plugin.handleRoute('ADDED', route);
plugin.handleEndpoints('ADDED', { metadata });
await plugin.commit();
const servers: readonly Endpoint[] = plugin.router.findServiceUnit('shop/web')?.endpointTable ?? [];
await Promise.all([plugin.stop(), lookup.stop()]);

const fake = newFakeTemplateRouter();
const router: RouterInterface = new TemplatePlugin(fake).router;
router.createServiceUnit('shop/web');
router.deleteEndpoints('shop/web');
router.addEndpoints('shop/web', servers);
router.removeRoute(route);
router.addRoute(route);
router.filterNamespaces(new Set(['shop']));
await router.commit();
const alias: ServiceAliasConfig | undefined = fake.state.get('shop:web');
const status: ServiceAliasConfigStatus | undefined = alias?.status;
const certificates: Certificate[] = Object.values(alias?.certificates ?? {});

// @ts-expect-error The types are not `any`.
const wrong: number = alias?.host;
// @ts-expect-error What is internal is not declared.
void fake.setDestinationCa;

console.log(
  JSON.stringify({
    constants: [PROTOCOL_HTTP, PROTOCOL_HTTPS, PROTOCOL_TLS, ROUTER_EVENT_RELOAD_ERROR],
    reloaded: events.join() === [ROUTER_EVENT_RELOAD_START, ROUTER_EVENT_RELOAD_END].join(),
    plugin: [plugin.includeUDP, plugin.serviceFetcher === lookup],
    fake: [router.syncedAtLeastOnce(), router.hasRoute(route), status === SERVICE_ALIAS_CONFIG_STATUS_SAVED],
    alias: [wrong, alias?.activeEndpoints, certificates],
    unit: new ServiceUnit('shop/web').templateSafeName(),
    cluster: await newClusterServicesGetter({ HOME: 'work' }).catch(String),
  }),
);
