/** Blueprints, the pools of spare backends that are made from them, and which routes a backend fits. */
import { isDeepStrictEqual } from 'node:util';
import { POOL_SIZE_ANNOTATION } from '../../sources/annotations.ts';
import { EXACT_PATH_ANNOTATION } from '../effective.ts';
import { ownCertificateOf } from '../maps.ts';
import { TemplateRouter } from '../router.ts';
import { TemplateState } from '../state.ts';
import { BLUEPRINT_POOL_NAMESPACE, type Route, type ServiceAliasConfig } from '../types.ts';
import type { Declaration } from './declarations.ts';

const REWRITE_ANNOTATION = 'haproxy.router.openshift.io/rewrite-target';
const MAX_POOL_SIZE = 10_000;
/** What tools write on each object for themselves, so that no two routes would have the same annotations. */
const BOOKKEEPING =
  /^(?:(?:kubectl\.kubernetes\.io|meta\.helm\.sh|argocd\.argoproj\.io)\/|openshift\.io\/host\.generated$)/;

export const BUILT_IN_BLUEPRINTS: readonly Route[] = ['http', 'edge', 'passthrough'].map((kind) => ({
  metadata: { name: `_blueprint-${kind}-route` },
  spec: { to: { name: 'none' }, tls: kind === 'http' ? undefined : { termination: kind } },
}));

/** Its pool goes into the configuration unchecked, so it has to pass as a route does. It throws if it does not. */
export function checkedBlueprint({ metadata: { name, labels, annotations }, spec }: Route): Route {
  if (spec.tls?.termination === 'reencrypt' && !spec.tls.destinationCACertificate?.trim()) {
    throw new Error(
      "it re-encrypts with no destinationCACertificate, and a spare backend cannot know its Service's name",
    );
  }
  const ignore = (): void => undefined;
  const [state, log] = [new TemplateState(), { info: ignore, warn: ignore, error: ignore }];
  const router = new TemplateRouter({ state, log, dialect: 'current', allowWildcardRoutes: false });
  const trial = {
    metadata: { name, labels, annotations },
    spec: {
      ...spec,
      host: 'blueprint.invalid',
      wildcardPolicy: 'None',
      to: { ...spec.to, name: spec.to.name || 'none' },
    },
  };
  router.addRoute(trial);
  const [placed] = state.routes.values();
  if (!placed) throw new Error(router.refusalOf(trial) ?? 'its name or its path is not valid');
  return placed.route;
}

export function poolSizeOf({ metadata }: Route, warn: (what: string) => void): number | undefined {
  const text = metadata.annotations?.[POOL_SIZE_ANNOTATION];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= MAX_POOL_SIZE) return Number(text);
  warn(
    `has the annotation ${POOL_SIZE_ANNOTATION}, which is ignored: it must be a whole number from 0 to ${MAX_POOL_SIZE}`,
  );
  return undefined;
}

export function poolOf({ metadata, spec }: Route, size: number): Route[] {
  return Array.from({ length: size }, (_, index) => ({
    metadata: { ...metadata, namespace: BLUEPRINT_POOL_NAMESPACE, name: `${metadata.name}-${index + 1}` },
    spec: { ...spec, host: '' },
  }));
}

/** All of a route that a template can make its backend depend on, apart from its names and its servers. */
function backendInputsOf(alias: ServiceAliasConfig): unknown[] {
  const { annotations, certificates, host } = alias;
  const counts = (key: string): boolean =>
    key !== POOL_SIZE_ANNOTATION && key !== EXACT_PATH_ANNOTATION && !BOOKKEEPING.test(key);
  const pems = [ownCertificateOf(alias), certificates[`${host}_ca`], certificates[`${host}_pod`]];
  return [
    alias.tlsTermination,
    pems.map((pem) => pem && [pem.contents, pem.privateKey]),
    new Map(Object.entries(annotations).filter(([key]) => counts(key))),
    REWRITE_ANNOTATION in annotations && [alias.path, alias.isExactPath],
    // Templates balance a split in turn.
    alias.activeServiceUnits > 1,
    alias.httpRequestHeaders,
    alias.httpResponseHeaders,
  ];
}

/** Whether the backend that was declared for `model` is what `alias` would get. */
export function fits(alias: ServiceAliasConfig, model: ServiceAliasConfig, { cookie }: Declaration): boolean {
  // Templates mark the cookie as secure unless the route allows plain HTTP.
  const [allows, modelAllows] = [alias, model].map((each) => each.insecureEdgeTerminationPolicy === 'Allow');
  if (cookie && allows !== modelAllows && (modelAllows || cookie.includes('secure'))) return false;
  return isDeepStrictEqual(backendInputsOf(alias), backendInputsOf(model));
}
