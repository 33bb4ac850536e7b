/** Static routing and uplinks on the API server: what the controller and the agents agree on. */
import { createHash } from 'node:crypto';
import * as z from 'zod';
import { ANNOTATIONS, rolloutStatus } from '../api/rollout.ts';
import { DECKHOUSE_API_VERSION } from '../api/routing-table.ts';
import { FAIRLEAD_API_VERSION, uplinkNodeStatus } from '../api/uplink.ts';
import { metadata, type Kind, type Metadata } from './kind.ts';
import { condition } from './status.ts';

export const NODE_NAME_LABEL = 'routing-manager.network.deckhouse.io/node-name';
export const NODE_FINALIZER = 'routing-tables-manager.network.deckhouse.io';
export const REASONS = {
  ready: 'ReconciliationSucceed',
  failed: 'ReconciliationFailed',
  pending: 'Pending',
  rolledBack: 'RolledBack',
} as const;

/** Each agent keeps a Lease, which tells the controller whose answers are worth waiting for. */
export const AGENT_LEASE = { label: 'fairlead.io/agent', durationSeconds: 30, renewMs: 10_000 } as const;

// Entries are checked one by one where they are used: Deckhouse's CRDs let some through that no kernel takes.
const entries = z.array(z.unknown()).optional();
const count = z.int().optional();
const commonStatus = { observedGeneration: count, conditions: z.array(condition).optional() };
const texts = z.array(z.string());
const uplinkFields = {
  interface: z.string().optional(),
  vlan: z.object({ id: z.int() }).optional(),
  gateways: texts.optional(),
};

const publicObject = z.object({
  metadata,
  spec: z.object({
    nodeSelector: z.record(z.string(), z.string()),
    ipRoutingTableID: count,
    routes: entries,
    rules: entries,
    ...uplinkFields,
    addresses: z.record(z.string(), texts).optional(),
  }),
  status: z
    .object({
      ...commonStatus,
      ipRoutingTableID: count,
      readyNodeRoutingTables: count,
      affectedNodeRoutingTables: count,
      readyNodeIPRuleSets: count,
      affectedNodeIPRuleSets: count,
      readyNodeUplinks: count,
      affectedNodeUplinks: count,
      nodes: z.array(uplinkNodeStatus).optional(),
      rollout: rolloutStatus.optional(),
    })
    .optional(),
});

const nodeSpec = z.object({
  ipRoutingTableID: count,
  routes: entries,
  rules: entries,
  ...uplinkFields,
  addresses: texts.optional(),
});

const nodeObject = z.object({
  metadata,
  spec: nodeSpec.extend({ nodeName: z.string() }),
  status: z
    .object({
      ...commonStatus,
      observedRollout: z.string().optional(),
      appliedRoutes: entries,
      appliedRules: entries,
      appliedSpec: nodeSpec.optional(),
      /** Of an uplink: the bare addresses that the node answers on. */
      addresses: texts.optional(),
    })
    .optional(),
});

export type PublicObject = z.infer<typeof publicObject>;
export type NodeObject = z.infer<typeof nodeObject>;
export type NodeSpec = z.infer<typeof nodeSpec>;

/** A public kind, the kind of its objects for single nodes, and how their status records what was applied. */
export interface KindPair {
  readonly public: Kind<PublicObject>;
  readonly perNode: Kind<NodeObject>;
  readonly asApplied: (spec: NodeSpec | undefined) => NodeObject['status'];
  readonly lastApplied: (object: NodeObject) => NodeSpec | undefined;
}

function kindOf<T>(apiVersion: string, kind: string, schema: z.ZodType<T>): Kind<T> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: false, schema };
}

function deckhousePair(kind: string, list: 'routes' | 'rules', applied: 'appliedRoutes' | 'appliedRules'): KindPair {
  return {
    public: kindOf(DECKHOUSE_API_VERSION, kind, publicObject),
    perNode: kindOf(`internal.${DECKHOUSE_API_VERSION}`, `SDNInternalNode${kind}`, nodeObject),
    asApplied: (spec) => ({ [applied]: spec?.[list] }),
    lastApplied: ({ spec, status }) =>
      status?.[applied] && { ipRoutingTableID: spec.ipRoutingTableID, [list]: status[applied] },
  };
}

export const TABLES = deckhousePair('RoutingTable', 'routes', 'appliedRoutes');
export const RULE_SETS = deckhousePair('IPRuleSet', 'rules', 'appliedRules');
export const UPLINKS: KindPair = {
  public: kindOf(FAIRLEAD_API_VERSION, 'Uplink', publicObject),
  perNode: kindOf(FAIRLEAD_API_VERSION, 'NodeUplink', nodeObject),
  // Parsing drops the node's name.
  asApplied: (spec) => ({ appliedSpec: spec && nodeSpec.parse(spec) }),
  lastApplied: ({ status }) => status?.appliedSpec,
};

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

function withSuffix(name: string, suffix: string, limit: number): string {
  return `${name.slice(0, limit - suffix.length - 1).replace(/[.-]+$/, '')}-${suffix}`;
}

export function nodeObjectName(owner: string, node: string): string {
  return withSuffix(owner, shortHash(`${owner}#${node}`), 253);
}

/** A node's name may be longer than a label's value can be. */
export function nodeLabelValue(node: string): string {
  return node.length <= 63 ? node : withSuffix(node, shortHash(node), 63);
}

/** The name of the public object, or nothing for an object that someone made by hand. */
export function ownerName({ metadata: { name, ownerReferences }, spec }: NodeObject): string | undefined {
  const owner = ownerReferences?.find(({ controller }) => controller)?.name ?? name.slice(0, -11);
  return nodeObjectName(owner, spec.nodeName) === name ? owner : undefined;
}

export function isTerminating({ deletionTimestamp }: Metadata): boolean {
  return deletionTimestamp !== undefined;
}

/** Wave 0 is not waited for. A removal is marked just before the object is deleted. */
export interface Turn {
  readonly id: string;
  readonly wave: number;
  readonly removal: boolean;
}

export function formatTurn({ id, wave, removal }: Turn): string {
  return `${id}/${wave}${removal ? '/removal' : ''}`;
}

export function turnText({ metadata: { annotations } }: NodeObject): string {
  return annotations?.[ANNOTATIONS.rollout] ?? '';
}

export function turnOf(object: NodeObject): Turn {
  const [id = '', wave, removal] = turnText(object).split('/');
  return { id, wave: Number(wave) || 0, removal: removal !== undefined };
}

export interface Answer {
  readonly is: 'none' | 'ready' | 'failed' | 'rolled-back';
  readonly message: string;
}

/** What the node says of the object as it is now. Deckhouse's agent knows of no rollouts, so its generation is enough. */
export function answerOf(object: NodeObject): Answer {
  const { observedGeneration, observedRollout = turnText(object), conditions } = object.status ?? {};
  const current = observedGeneration === object.metadata.generation && observedRollout === turnText(object);
  const {
    status,
    reason = REASONS.pending,
    message = '',
  } = (current && conditions?.find(({ type }) => type === 'Ready')) || {};
  if (status === 'True') return { is: 'ready', message };
  return {
    is: reason === REASONS.pending ? 'none' : reason === REASONS.rolledBack ? 'rolled-back' : 'failed',
    message,
  };
}
