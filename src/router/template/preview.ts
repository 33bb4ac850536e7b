/** What a template makes of some objects. It writes nothing. */
import type { Authority } from '../model.ts';
import type { RouterObject } from '../objects.ts';
import type { RouterSettings, TemplateSettings } from '../settings.ts';
import { RouteTable } from '../table.ts';
import { foldersOf, pemFile } from './folders.ts';
import { globalsOf } from './globals.ts';
import { templateData } from './installer.ts';
import { TemplateRouter } from './router.ts';
import { inTemplate, setUpTemplate } from './setup.ts';
import { TemplateState } from './state.ts';
import type { Log } from './types.ts';

export interface PreviewOptions {
  readonly settings: RouterSettings;
  readonly template: TemplateSettings;
  readonly destinationCa: Authority | undefined;
  readonly log: Log;
}

/** By the name of its `define`, each file's text. */
export function preview(objects: readonly RouterObject[], options: PreviewOptions): ReadonlyMap<string, string> {
  const { settings, template, destinationCa, log } = options;
  const { renderer, workingDir, manager } = setUpTemplate(settings, template, log);
  const { dialect } = renderer;
  const [table, state] = [new RouteTable(settings), new TemplateState()];
  table.setDestinationCa(destinationCa);
  table.replaceAll(objects);
  state.follow(table.settle(), table, dialect, log);
  const defaultCertificate = pemFile(foldersOf(workingDir, dialect).certs, 'default');
  manager?.initialize(new TemplateRouter({ state, dialect, allowWildcardRoutes: false, log }), defaultCertificate);
  const data = templateData(state, {
    ...globalsOf(settings, manager),
    workingDir,
    defaultCertificate,
    bindPorts: true,
  });
  try {
    return inTemplate(template.file, () => renderer.render(data).files);
  } finally {
    manager?.close?.();
  }
}
