/** `fairlead/template-router`. What the declarations reach from here is public, unless it is marked as internal. */
export { newClusterServicesGetter } from './cluster-services.ts';
export { newFakeTemplateRouter, type FakeTemplateRouter } from './fake.ts';
export { newHAProxyConfigManager } from './manager/index.ts';
export { newTemplatePlugin, TemplatePlugin, type TemplatePluginOptions } from './plugin.ts';
export type { TemplateRouter } from './router.ts';
export {
  newListWatchServiceLookup,
  type ListWatchServiceLookup,
  type ServiceList,
  type ServicesGetter,
} from './service-lookup.ts';
export * from './types.ts';
