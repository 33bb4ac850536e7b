/** Puts a router together from the library's configuration. */
import { accessSync, constants, readFileSync } from 'node:fs';
import path from 'node:path';
import { readAuthority } from '../certificates.ts';
import { followMaterials } from '../materials.ts';
import type { Authority, Materials } from '../model.ts';
import { DEFAULT_SETTINGS, TEMPLATE_DEFAULTS, type RouterSettings } from '../settings.ts';
import { Committer } from './committer.ts';
import { globalsOf } from './globals.ts';
import { Installer } from './installer.ts';
import { Renderer } from './renderer.ts';
import { TemplateRouter } from './router.ts';
import { TemplateState } from './state.ts';
import { isTrue } from './text-functions.ts';
import type { Dialect, Log, TemplatePluginConfig } from './types.ts';

const STANDARD_ERROR: Log = { info: () => undefined, warn: console.warn, error: console.error };

function variablesOf({ env = process.env, ...config }: TemplatePluginConfig): Record<string, string | undefined> {
  const given = Object.entries({
    ROUTER_MAX_CONNECTIONS: config.maxConnections,
    ROUTER_CIPHERS: config.ciphers,
    ROUTER_STRICT_SNI: config.strictSNI,
    ROUTER_ALLOW_WILDCARD_ROUTES: config.allowWildcardRoutes,
  }).filter(([, value]) => value !== undefined && value !== '');
  return { ...env, ...Object.fromEntries(given.map(([name, value]) => [name, String(value)])) };
}

function settingsOf(config: TemplatePluginConfig): RouterSettings {
  const { defaultCertificate = '', defaultCertificatePath = '', defaultCertificateDir = '' } = config;
  const destinationCaPath = config.defaultDestinationCAPath ? path.resolve(config.defaultDestinationCAPath) : '';
  const sources = { defaultCertificate, defaultCertificatePath, defaultCertificateDir, destinationCaPath };
  return {
    ...DEFAULT_SETTINGS,
    workDir: path.resolve(config.workingDir, 'fairlead'),
    materials: { ...DEFAULT_SETTINGS.materials, ...sources },
  };
}

function authorityIn(file: string): Authority {
  const result = readAuthority(readFileSync(file, 'utf8'));
  if ('problem' in result) throw new Error(`${file}: ${result.problem}`);
  return result;
}

export function routerFrom(config: TemplatePluginConfig): { router: TemplateRouter; dialect: Dialect } {
  const { dynamicConfigManager: manager, peerService: peer, bindPortsAfterSync, log = STANDARD_ERROR } = config;
  const [env, settings, script] = [variablesOf(config), settingsOf(config), path.resolve(config.reloadScriptPath)];
  const renderer = Renderer.read(config.templatePath, { env, dialect: config.dialect });
  accessSync(script, constants.X_OK);
  const { destinationCaPath } = settings.materials;
  const destinationCa = destinationCaPath ? authorityIn(destinationCaPath) : undefined;

  const peerService = peer && `${peer.namespace}/${peer.name}`;
  const { statsPort = 0, statsUsername: statsUser = '', statsPassword = '' } = config;
  const installer = new Installer({
    renderer,
    reload: {
      ...{ script, env, masterSocket: undefined, workingDir: path.resolve(config.workingDir) },
      timeoutMs: config.reloadTimeout ?? TEMPLATE_DEFAULTS.reloadTimeoutMs,
    },
    globals: {
      ...globalsOf(settings, manager),
      peerService,
      statsPort,
      statsUser,
      statsPassword,
      http2: !isTrue(env.ROUTER_DISABLE_HTTP2 ?? ''),
    },
    async onWritten() {
      for (const callback of config.reloadCallbacks ?? []) await callback();
    },
  });

  const stopped = new AbortController();
  let materials: Materials | undefined;
  const onMaterials = (changed: Materials): void => {
    materials = changed;
    router.setDestinationCa(changed.destinationCa);
    void router.reload();
  };
  const state = new TemplateState();
  const committer = new Committer({
    ...{ state, installer, manager, peerService, log },
    intervalMs: config.reloadInterval ?? TEMPLATE_DEFAULTS.intervalMs,
    defaultCertificate: async () =>
      (materials ??= await followMaterials(settings, log, onMaterials, stopped.signal)).defaultCertificate,
    bindPorts: () => !bindPortsAfterSync || router.syncedAtLeastOnce(),
  });
  const { dialect } = renderer;
  const allowWildcardRoutes = config.allowWildcardRoutes ?? false;
  const router: TemplateRouter = new TemplateRouter({
    state,
    committer,
    dialect,
    allowWildcardRoutes,
    log,
    onStop: () => stopped.abort(),
  });
  router.setDestinationCa(destinationCa);
  manager?.initialize(router, installer.defaultCertificateFile);
  if (bindPortsAfterSync) void router.reload();
  return { router, dialect };
}
