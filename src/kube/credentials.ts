/** Who Fairlead is to the API server. Credentials rotate, so they are asked for at each use. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import type { User } from './kubeconfig.ts';

export interface Credentials {
  token(): Promise<string | undefined>;
  certificate(): Promise<{ readonly cert?: string; readonly key?: string }>;
  /** Called when the server has refused them. */
  forget?(): void;
}

export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
}

const PLUGIN_TIMEOUT_MS = 30_000;

const execCredential = z.object({
  status: z.object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.string().nullish(),
  }),
});

type Issued = z.infer<typeof execCredential>['status'];

/** A command with a slash is relative to the kubeconfig's folder; one without is found on PATH. */
export function execPlugin(folder: string): z.ZodType<ExecPlugin> {
  return z.object({
    apiVersion: z.string(),
    command: z.string().transform((command) => (command.includes('/') ? path.resolve(folder, command) : command)),
    args: z.array(z.string()).nullish(),
    env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  });
}

export function fromUser(user: Partial<User>): Credentials {
  // Reading takes microseconds, a hundredth of the request that follows.
  const read = (file?: string): string | undefined => file && readFileSync(file, 'utf8').trim();
  return {
    token: () => Promise.resolve(read(user.tokenFile) ?? user.token),
    certificate: () =>
      Promise.resolve({
        cert: user['client-certificate-data'] ?? read(user['client-certificate']),
        key: user['client-key-data'] ?? read(user['client-key']),
      }),
  };
}

async function runPlugin(plugin: ExecPlugin, env: NodeJS.ProcessEnv): Promise<Issued> {
  const info = { apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  const own = Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value]));
  const options = { env: { ...env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify(info) }, timeout: PLUGIN_TIMEOUT_MS };
  const { stdout } = await promisify(execFile)(plugin.command, plugin.args ?? [], options);
  try {
    return execCredential.parse(JSON.parse(stdout)).status;
  } catch {
    // The parser's own message would quote the credential.
    throw new Error(`the credential plugin ${plugin.command} did not print an ExecCredential`);
  }
}

/** Runs the plugin when its last answer has expired or was refused, and once for all who ask meanwhile. */
export function fromPlugin(plugin: ExecPlugin, env: NodeJS.ProcessEnv): Credentials {
  let issued: Promise<Issued> | undefined;
  let expires = 0;

  async function renew(): Promise<Issued> {
    expires = Infinity;
    try {
      const answer = await runPlugin(plugin, env);
      if (answer.expirationTimestamp) expires = Date.parse(answer.expirationTimestamp);
      return answer;
    } catch (error) {
      expires = 0;
      throw error;
    }
  }
  const current = (): Promise<Issued> => (issued && Date.now() < expires ? issued : (issued = renew()));

  return {
    token: async () => (await current()).token,
    certificate: async () => {
      const { clientCertificateData, clientKeyData } = await current();
      return { cert: clientCertificateData, key: clientKeyData };
    },
    forget: () => (issued = undefined),
  };
}
