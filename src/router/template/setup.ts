/** From the command line's settings to a parsed template and its surroundings. */
import { accessSync, constants, mkdirSync } from 'node:fs';
import path from 'node:path';
import { TemplateError } from '../../gotemplate/index.ts';
import { InvalidInput } from '../../manifests/diagnostic.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { RouterSettings, TemplateSettings } from '../settings.ts';
import { foldersOf } from './folders.ts';
import { newHAProxyConfigManager } from './manager/index.ts';
import { Renderer } from './renderer.ts';
import type { ConfigManager, Log } from './types.ts';

/** Where OpenShift's templates and scripts expect their files. */
const OPENSHIFT_HOME = '/var/lib/haproxy';

export interface Setup {
  readonly renderer: Renderer;
  readonly workingDir: string;
  readonly socketPath: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly manager: ConfigManager | undefined;
}

/** A template reads the router's settings from variables, so those that came as flags are put there. */
function variablesOf(settings: RouterSettings, template: TemplateSettings): Setup['env'] {
  return {
    ...template.env,
    ROUTER_SERVICE_HTTP_PORT: String(settings.httpPort),
    ROUTER_SERVICE_HTTPS_PORT: String(settings.httpsPort),
    FAIRLEAD_HAPROXY: settings.haproxyBinary,
    FAIRLEAD_BIND_ADDRESSES: settings.bindAddresses.join(' '),
  };
}

/** As input that is at fault, with its line where it has one. */
export function inTemplate<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const line = error instanceof TemplateError ? error.line : undefined;
    const message = messageOf(error).replace(line === undefined ? `${file} ` : /^.*?:\d+: /, '');
    throw new InvalidInput([{ file, line, message }]);
  }
}

/** Throws unless the template can be parsed, and the script be run. */
export function checkTemplate(settings: RouterSettings, template: TemplateSettings): Pick<Setup, 'env' | 'renderer'> {
  const { file, script, dialect } = template;
  const env = variablesOf(settings, template);
  if (script) inTemplate(script, () => accessSync(script, constants.X_OK));
  return { env, renderer: inTemplate(file, () => Renderer.read(file, { env, dialect })) };
}

/** On a read-only root, OpenShift's folder is of use only if a volume is mounted there. */
function homeOf({ workDir }: RouterSettings, { atOpenShiftHome, workingDir }: TemplateSettings, log: Log): string {
  const own = path.resolve(workDir, 'template');
  if (!atOpenShiftHome || workingDir !== undefined) return own;
  try {
    const { certs } = foldersOf(OPENSHIFT_HOME, 'current');
    mkdirSync(certs, { recursive: true });
    accessSync(certs, constants.W_OK);
    return OPENSHIFT_HOME;
  } catch (error) {
    log.warn(`cannot write in ${OPENSHIFT_HOME} (${messageOf(error)}), so the template's files go to ${own}`);
    return own;
  }
}

export function setUpTemplate(settings: RouterSettings, template: TemplateSettings, log: Log): Setup {
  const { env, renderer } = checkTemplate(settings, template);
  const { dialect } = renderer;
  const home = homeOf(settings, template, log);
  const workingDir = template.workingDir ?? (dialect === 'old' ? path.join(home, 'router') : home);
  const socketPath = path.join(workingDir, dialect === 'old' ? '..' : '', 'run/haproxy.sock');
  const wildcardRoutesAllowed = settings.policy.allowWildcardRoutes;
  const manager =
    template.manager &&
    newHAProxyConfigManager({ ...template.manager, connectionInfo: socketPath, wildcardRoutesAllowed, dialect, log });
  return { renderer, workingDir, socketPath, env, manager };
}
