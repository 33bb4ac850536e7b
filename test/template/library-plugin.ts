/** A TemplatePlugin in a scratch folder, whose reload script only takes notes. */
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { newTemplatePlugin, type ServiceLookup, type TemplatePluginConfig } from '../../src/router/template/index.ts';
import { certificate } from '../lab/pki.ts';
import { route } from '../router/manifests.ts';

export const ROUTES = `{{ range $key, $route := .State }}{{ $key }}={{ .Host }}{{ range .EndpointTable }}{{ range . }},{{ .IP }}:{{ .Port }}{{ end }}{{ end }};{{ end }}`;
/** It notes what each reload finds, and fails while a file says so. */
const SCRIPT = `#!/bin/sh
[ "$ROUTER_SHUTDOWN" ] && exec echo shutdown >>reloads
[ -e ../broken ] && echo 'line 3 is wrong' && exit 1
echo "$(cat out.conf)" >>reloads`;

export const pod = (address: string, protocol?: string) => ({ address, port: 80, protocol });
export const web = route('shop/web', 'shop.test', 'web');
export const [first, second] = [certificate('first.test'), certificate('second.test')];

export function project(body = ROUTES, script = SCRIPT) {
  const dir = mkdtempSync(path.join(tmpdir(), 'fairlead-library-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  function write(name: string, text: string) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), text, { mode: 0o755 });
    return path.join(dir, name);
  }
  const workingDir = path.join(dir, 'work');
  const read = (name = 'out.conf') => readFileSync(path.resolve(workingDir, name), 'utf8');
  const logged: string[] = [];
  const note = (message: string) => void logged.push(message);
  const base = {
    workingDir,
    templatePath: write('template', `{{ define "out.conf" }}${body}{{ end }}`),
    reloadScriptPath: write('reload', script),
    reloadInterval: 0,
    defaultCertificate: first.pem,
    log: { info: () => {}, warn: note, error: note },
  };
  function start(config: Partial<TemplatePluginConfig> = {}, lookup?: ServiceLookup) {
    const plugin = newTemplatePlugin({ ...base, ...config }, lookup);
    onTestFinished(() => plugin.stop());
    return plugin;
  }
  const reloads = () => (existsSync(path.join(workingDir, 'reloads')) ? read('reloads').split('\n').slice(0, -1) : []);
  return { ...base, dir, write, read, reloads, logged, start };
}
