/** CNIMigration and CNINodeMigration. */
import * as z from 'zod';
import { CNI_API_VERSION, migrationSpec, migrationStatus, nodeMigrationStatus } from '../cni-migration.ts';
import { column, type CustomKind } from './definition.ts';
import { PHASE, specOf, statusOf } from './release.ts';
import { conditionsField } from './status.ts';

const conditions = conditionsField('One for each phase so far, with the reason InProgress, Error or Success.');

export const CNI_MIGRATION: CustomKind = {
  apiVersion: CNI_API_VERSION,
  kind: 'CNIMigration',
  scope: 'Cluster',
  description: "A change of the cluster's network plugin.",
  columns: [
    column('From', '.status.currentCNI', 'The old plugin.'),
    column('To', '.spec.targetCNI', 'The new plugin.'),
    PHASE,
  ],
  spec: {
    ...specOf(migrationSpec),
    'x-kubernetes-validations': [
      { rule: 'self == oldSelf', message: 'the target cannot change: abort, and begin anew' },
    ],
  },
  status: statusOf(migrationStatus, { conditions }),
};

export const CNI_NODE_MIGRATION: CustomKind = {
  apiVersion: CNI_API_VERSION,
  kind: 'CNINodeMigration',
  scope: 'Cluster',
  description: "The part of the node of this name in a CNIMigration. The node's agent writes it.",
  columns: [PHASE],
  spec: specOf(z.object({})),
  specIsOptional: true,
  status: statusOf(nodeMigrationStatus, { conditions }),
};
