/** ObjectKeeper: an owner for other objects, which deletes itself and so has them collected. */
import * as z from 'zod';
import { maybe } from './ingress-publishing.ts';
import { text } from './module.ts';
import { goDuration } from './platform-settings.ts';
import { time } from './release.ts';

export const keeperSpec = z.object({
  mode: z
    .enum(['TTL', 'FollowObject', 'FollowObjectWithTTL'])
    .describe('It goes after a time, with an object, or a time after that object.'),
  followObjectRef: maybe(
    z.object({
      apiVersion: z.string().describe('Such as v1.'),
      kind: z.string().describe('Such as ConfigMap.'),
      namespace: z.string().describe('Empty for an object of the whole cluster.'),
      name: z.string().describe("The object's name."),
      uid: z.string().describe('Another object of that name does not count.'),
    }),
    'The object to follow.',
  ),
  ttl: maybe(goDuration, 'Such as 24h.'),
});

export type KeeperSpec = z.infer<typeof keeperSpec>;

export const keeperStatus = z.object({
  phase: maybe(z.enum(['Pending', 'Tracking', 'Expiring']), 'Pending while its spec cannot be followed.'),
  message: text('What it waits for.'),
  lostAt: time('When the object was found to be gone.'),
});
