/** What templates see of the router's settings. */
import path from 'node:path';
import type { HeaderAction, RouterSettings } from '../settings.ts';
import { headerOf } from './alias.ts';
import type { InstallerOptions } from './installer.ts';
import type { ConfigManager, HttpHeader } from './types.ts';

function headersOf(actions: readonly HeaderAction[]): HttpHeader[] {
  return actions.map(({ name, value }) => headerOf(name, value));
}

/** The router serves the stats port itself, so the proxy gets neither that nor its password. */
export function globalsOf(
  settings: Omit<RouterSettings, 'workDir'>,
  manager: ConfigManager | undefined,
): InstallerOptions['globals'] {
  const { materials, http, template } = settings;
  return {
    defaultDestinationCa: materials.destinationCaPath && path.resolve(materials.destinationCaPath),
    statsUser: '',
    statsPassword: '',
    statsPort: -1,
    peerService: template?.peerService,
    manager,
    http2: http.http2,
    haveClientCa: materials.clientCaPath !== '',
    haveCrls: materials.clientCrlPath !== '',
    capturedRequestHeaders: template?.captures.requestHeaders ?? [],
    capturedResponseHeaders: template?.captures.responseHeaders ?? [],
    capturedCookie: template?.captures.cookie,
    caseAdjustments: http.caseAdjustments,
    requestHeaders: headersOf(http.requestHeaders),
    responseHeaders: headersOf(http.responseHeaders),
  };
}
