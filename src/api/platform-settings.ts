/** The settings of the ModuleConfigs `deckhouse` and `global`. */
import * as z from 'zod';
import { maybe } from './ingress-publishing.ts';
import { BUNDLES } from './module.ts';

export const CHANNELS = ['Alpha', 'Beta', 'EarlyAccess', 'Stable', 'RockSolid'] as const;
export const UPDATE_MODES = ['AutoPatch', 'Auto', 'Manual'] as const;
export const DAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'] as const;

const text = z.string().optional();
const open = z.looseObject({}).optional();
const timeOfDay = z.string().regex(/^([01]?[0-9]|2[0-3]):[0-5][0-9]$/);

export const goDuration = z.string().regex(/^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$/);

export const updateWindow = z.strictObject({
  from: timeOfDay.describe('When it opens, in UTC, such as 22:00.'),
  to: timeOfDay.describe('When it closes. A time that is not after from is on the next day.'),
  days: maybe(z.array(z.enum(DAYS)), 'The days on which it opens. Default: all.'),
});

export type UpdateWindow = z.infer<typeof updateWindow>;

const notification = z.strictObject({
  webhook: z
    .string()
    .regex(/^https?:\/\/[^\s/]+\S*$/)
    .optional(),
  tlsSkipVerify: z.boolean().optional(),
  minimalNotificationTime: goDuration.optional(),
  releaseType: z.enum(['Minor', 'All']).optional(),
  auth: z
    .strictObject({
      basic: z.strictObject({ username: z.string(), password: z.string() }).optional(),
      bearerToken: text,
    })
    .optional(),
});

const upstream = z.strictObject({
  imagesRepo: z.string().regex(/^[\w[][\w.:[\]-]*(\/[a-z0-9._-]+)*\/?$/),
  scheme: z.enum(['HTTPS', 'HTTP']).optional(),
  ca: text,
  username: text,
  password: text,
  license: text,
  checkMode: text,
  ttl: goDuration.optional(),
});

export const platformSettings = z.strictObject({
  logLevel: z.enum(['Info', 'Debug', 'Error']).optional(),
  bundle: z.enum(BUNDLES).optional(),
  releaseChannel: z.enum(CHANNELS).optional(),
  update: z
    .strictObject({
      mode: z.enum(UPDATE_MODES).optional(),
      windows: z.array(updateWindow).optional(),
      disruptionApprovalMode: z.enum(['Auto', 'Manual']).optional(),
      notification: notification.optional(),
    })
    .optional(),
  registry: z
    .strictObject({
      mode: z.enum(['Unmanaged', 'Direct', 'Proxy', 'Local']).optional(),
      direct: upstream.optional(),
      proxy: upstream.optional(),
      unmanaged: upstream.optional(),
    })
    .optional(),
  allowExperimentalModules: z.boolean().optional(),
  highAvailability: z.boolean().optional(),
});

export type PlatformSettings = z.infer<typeof platformSettings>;

export const globalSettings = z.strictObject({
  highAvailability: z.boolean().optional(),
  defaultClusterStorageClass: text,
  storageClass: text,
  modules: z
    .strictObject({
      publicDomainTemplate: z
        .string()
        .regex(/^[-a-z0-9.]*%s[-a-z0-9.]*$/)
        .optional(),
      ingressClass: text,
      storageClass: text,
      https: z
        .strictObject({
          mode: z.enum(['Disabled', 'CertManager', 'CustomCertificate', 'OnlyInURI']).optional(),
          certManager: z.strictObject({ clusterIssuerName: text }).optional(),
          customCertificate: z.strictObject({ secretName: text }).optional(),
        })
        .optional(),
      placement: z.strictObject({ customTolerationKeys: z.array(z.string()).optional() }).optional(),
      resourcesRequests: open,
    })
    .optional(),
  // What Fairlead's own modules share.
  image: open,
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })).optional(),
  monitoring: open,
});
