/** Fairlead's additions to Deckhouse's objects, by which a change goes out in waves. */
import * as z from 'zod';

export const ANNOTATIONS = {
  /** On a public object: `off` sends a change to all nodes at once. */
  waves: 'fairlead.io/waves',
  /** On a public object: a new value resumes a halted rollout. */
  retry: 'fairlead.io/retry',
  /** On a node's object: the rollout and wave that wait for the node's answer, as `ID/WAVE`. */
  rollout: 'fairlead.io/rollout',
  /** On a node's table: its ID was picked by the controller, which cannot see the host's own tables. */
  allocated: 'fairlead.io/allocated',
} as const;

export function goesInWaves({
  metadata,
}: {
  readonly metadata: { readonly annotations?: Readonly<Record<string, string>> | undefined };
}): boolean {
  return !/^(off|false|no)$/i.test(metadata.annotations?.[ANNOTATIONS.waves] ?? '');
}

export const rolloutStatus = z
  .object({
    id: z.string().describe('Changes with each edit and each retry.'),
    state: z.enum(['Progressing', 'Halted', 'Complete']).describe('How far the rollout has come.'),
    wave: z.int().describe('The number of the latest wave. Wave 1 has one node, and each has twice the one before.'),
    rolledBackBy: z.string().optional().describe('The node whose rollback halted the rollout.'),
    silentNode: z.string().optional().describe('The node whose silence halted the rollout.'),
    retry: z.string().optional().describe('The last value of the annotation fairlead.io/retry.'),
    lastGood: z
      .object({
        id: z.string().describe('The ID that it had.'),
        revision: z.string().describe("A hash of the nodes' spec."),
        nodeSelector: z.record(z.string(), z.string()).describe('The nodes that it was for.'),
      })
      .optional()
      .describe('The last rollout that completed. Nodes that join during a halt get its spec.'),
  })
  .describe("The progress of the latest change across the nodes. Fairlead's addition.");

export type RolloutStatus = z.infer<typeof rolloutStatus>;
