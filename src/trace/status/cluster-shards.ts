/** The status of a cluster's shards, and of the Routes in them. */
import { keyOf } from '../../kube/kind.ts';
import type { Condition } from '../../kube/status.ts';
import { groupBy } from '../../node/plan/group-by.ts';
import type { IngressController } from '../../operators/ingress/kinds.ts';
import { labelValue } from '../../operators/ingress/names.ts';
import { leaderless } from './cluster-routing.ts';
import { stateAmong, type Concern, type Parts, type ShardRow } from './model.ts';
import { ifForbidden, itemsOf } from './reading.ts';
import { refusal, routerConcerns, routerFigures } from './router.ts';
import type { Routers, RouteStatus, ShardView } from './shard-view.ts';
import { byName } from '../words.ts';

/** A router takes a moment to answer a new Route. */
const NEW_ROUTE_MS = 10_000;
const UNCHECKED = 'certificates, endpoints and Ingresses are not checked';

interface Admission {
  readonly subject: string;
  readonly shard: string;
  readonly admitted: boolean;
  readonly reason: string;
  readonly message: string;
}

function admissionsOf({ metadata, status }: RouteStatus): Admission[] {
  return status.flatMap(({ routerName, conditions }) => {
    const found = conditions?.find(({ type }) => type === 'Admitted');
    if (!found) return [];
    return {
      subject: `Route ${keyOf(metadata)}`,
      shard: routerName ?? '',
      admitted: found.status === 'True',
      reason: found.reason ?? '',
      message: found.message ?? '',
    };
  });
}

function inNoShard({ metadata }: RouteStatus, now: number): Concern {
  const subject = `Route ${keyOf(metadata)}`;
  if (now - Date.parse(metadata.creationTimestamp ?? '') < NEW_ROUTE_MS)
    return { severity: 'pending', code: 'no-shard', subject, message: 'it is new, and in no shard yet' };
  return {
    severity: 'problem',
    code: 'no-shard',
    subject,
    message: 'it is in no shard, so no router serves it',
    remedy: "give it, or its namespace, the labels that an IngressController's selectors ask for",
  };
}

function shardConcerns({ metadata, status }: IngressController): Concern[] {
  const subject = `IngressController/${metadata.name}`;
  if (status?.observedGeneration !== metadata.generation)
    return [
      { severity: 'pending', code: 'unseen', subject, message: 'the controller has not seen its last change yet' },
    ];
  const that = (type: string, value: Condition['status']): Condition | undefined =>
    status?.conditions?.find((each) => each.type === type && each.status === value);
  const moving = that('Progressing', 'True');
  const wrong =
    that('Admitted', 'False') ?? that('Degraded', 'True') ?? (moving ? undefined : that('Available', 'False'));
  if (wrong) return [{ severity: 'problem', code: 'shard-degraded', subject, message: wrong.message ?? wrong.type }];
  return moving ? [{ severity: 'pending', code: 'rolling-out', subject, message: moving.message ?? moving.type }] : [];
}

function unreadIn(view: ShardView, routers: Routers, expectsPods: boolean): string[] {
  const isInstalled = view.routes !== 'absent' || view.controllers !== 'absent';
  const foundNone = expectsPods && !routers.forbidden && routers.labels.length === 0;
  return [
    ...ifForbidden(view.controllers, 'ingresscontrollers', 'they are left out'),
    ...ifForbidden(view.routes, 'routes in all namespaces', 'those in no shard are left out'),
    ...(routers.forbidden && isInstalled ? [`you may not list the routers' pods, so ${UNCHECKED}`] : []),
    ...(foundNone ? [`no running pod has the label fairlead.io/inspect=router, so ${UNCHECKED}`] : []),
    ...routers.failures.map((failure) => `${failure}; its ${UNCHECKED}`),
  ];
}

/** When `narrowed` to a node, it has only the shards that `routers` found there. */
export function shardStatus(view: ShardView, routers: Routers, narrowed: boolean): Partial<Parts> {
  const { now } = view;
  const summaries = new Map(routers.summaries.map((summary) => [summary.router.name, summary]));
  const isHere = (name: string): boolean =>
    !narrowed || summaries.has(name) || routers.labels.includes(labelValue(name));
  const controllers = new Map(itemsOf(view.controllers).map((each) => [each.metadata.name, each]));
  const routes = itemsOf(view.routes).map((route) => ({ route, admissions: admissionsOf(route) }));
  const byShard = groupBy(
    routes.flatMap(({ admissions }) => admissions),
    ({ shard }) => shard,
  );
  const seesRoutes = typeof view.routes !== 'string';

  const names = [...new Set([...controllers.keys(), ...summaries.keys(), ...byShard.keys()])].filter(isHere);
  const shards = names.sort(byName).map((name) => {
    const [controller, summary, admissions = []] = [controllers.get(name), summaries.get(name), byShard.get(name)];
    const refused = admissions.filter(({ admitted }) => !admitted);
    const own = controller ? shardConcerns(controller) : [];
    const told = summary ? routerConcerns(summary, now, (kind) => kind === 'Route' && seesRoutes) : [];
    const row: ShardRow = {
      name,
      state: stateAmong([...own, ...told.filter(({ code }) => code === 'router-unready')]),
      domain: controller?.status?.domain,
      replicas: controller?.status?.availableReplicas,
      ...(seesRoutes && { served: admissions.length - refused.length, refused: refused.length }),
      ...(summary && routerFigures(summary)),
    };
    return { row, own, concerns: [...own, ...refused.map(refusal), ...told] };
  });

  const isAwaited = shards.some(({ own }) => own.some(({ code }) => code === 'unseen'));
  const strays = narrowed ? [] : routes.filter(({ admissions }) => admissions.length === 0);
  return {
    shards: shards.map(({ row }) => row),
    concerns: [
      ...(names.some((name) => controllers.has(name)) ? leaderless('ingress', view.leader, now, isAwaited) : []),
      ...shards.flatMap(({ concerns }) => concerns),
      ...strays.map(({ route }) => inNoShard(route, now)),
    ],
    unread: unreadIn(view, routers, !narrowed && shards.length > 0),
  };
}
