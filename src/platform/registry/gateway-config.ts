/** What the controller tells the registry module, through the Secret that its pods mount. */
import * as z from 'zod';

export const GATEWAY = {
  secret: 'registry-config',
  service: 'registry',
  host: 'registry.d8-system.svc',
  port: 5001,
  path: 'system/deckhouse',
};
export const [READER, WRITER] = ['reader', 'writer'];

const login = z.object({ username: z.string(), password: z.string() });

/** The key config.json. */
export const gatewayConfig = z.object({
  version: z.literal(1),
  mode: z.enum(['Direct', 'Proxy', 'Local']),
  upstream: z
    .object({ repo: z.string(), isPlain: z.boolean(), ca: z.string().optional(), login: login.optional() })
    .optional(),
});

export type GatewayConfig = z.infer<typeof gatewayConfig>;
