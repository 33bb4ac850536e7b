/** CNIMigration, which changes a cluster's network plugin, and CNINodeMigration, which is one node's part in it. */
import * as z from 'zod';
import { maybe } from './ingress-publishing.ts';
import { text } from './module.ts';

export const CNI_API_VERSION = 'network.deckhouse.io/v1alpha1';
export const CNIS = ['cilium', 'flannel', 'simple-bridge'] as const;
export type Cni = (typeof CNIS)[number];

/** In their order, each with the condition that ends it. */
export const PHASES = {
  Preparing: 'EnvironmentPrepared',
  WaitingForAgents: 'AgentsReady',
  EnablingTargetCNI: 'TargetCNIEnabled',
  DisablingCurrentCNI: 'CurrentCNIDisabled',
  CleaningNodes: 'NodesCleaned',
  WaitingTargetCNI: 'TargetCNIReady',
  RestartingPods: 'PodsRestarted',
  Completed: 'Succeeded',
} as const;

export type Phase = keyof typeof PHASES;

export const migrationSpec = z.object({ targetCNI: z.enum(CNIS).describe('The plugin to change to.') });

const failure = z.object({
  node: z.string().describe('Its name.'),
  reason: z.string().describe('What its agent says.'),
});

export const migrationStatus = z.object({
  currentCNI: maybe(z.enum(CNIS), 'The plugin that ran when it began.'),
  phase: text(`${Object.keys(PHASES).join(', ')}; or Aborting and Aborted.`),
  nodesTotal: maybe(z.int(), "The cluster's nodes."),
  nodesSucceeded: maybe(z.int(), 'Those that have done their part so far.'),
  nodesFailed: maybe(z.int(), 'Those whose agent has an error.'),
  failedSummary: maybe(z.array(failure), 'Their errors.'),
});

export const nodeMigrationStatus = z.object({
  phase: text('PodsAnnotating, NodeCleaning, RestartingPods or Completed; or Aborting.'),
});
