import { keeperSpec, keeperStatus } from '../object-keeper.ts';
import { column, type CustomKind } from './definition.ts';
import { DECKHOUSE_KIND, MESSAGE, PHASE, specOf, statusOf } from './release.ts';
import { conditionsField } from './status.ts';

export const OBJECT_KEEPER: CustomKind = {
  ...DECKHOUSE_KIND,
  kind: 'ObjectKeeper',
  description: 'An owner for other objects. It deletes itself, and garbage collection takes them.',
  columns: [column('Mode', '.spec.mode', 'When it goes.'), PHASE, MESSAGE],
  spec: {
    ...specOf(keeperSpec),
    'x-kubernetes-validations': [
      {
        rule: "has(self.ttl) == (self.mode != 'FollowObject')",
        message: 'ttl is for the modes TTL and FollowObjectWithTTL, which need it',
      },
      {
        rule: "has(self.followObjectRef) == (self.mode != 'TTL')",
        message: 'followObjectRef is for the modes FollowObject and FollowObjectWithTTL, which need it',
      },
    ],
  },
  status: statusOf(keeperStatus, { conditions: conditionsField('Active is true while it keeps its dependants.') }),
};
