/** Turns a module on or off through its ModuleConfig, and leaves its settings as they are. */
import { ALLOW_DISABLING } from '../../api/module.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { hasStatus, type Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list-watch.ts';
import { invalid } from '../documents.ts';
import { wasInstalled } from '../engine/report.ts';
import { MODULE_CONFIGS, MODULES, type ModuleObject } from '../kinds.ts';
import { guardOf } from './enabling.ts';

export function listModules(client: Client): Promise<ModuleObject[]> {
  return listAll(client, MODULES).catch((error: unknown) => {
    throw hasStatus(error, 404) ? new Error('this cluster does not run the platform', { cause: error }) : error;
  });
}

/** False if the config said so already. Throws InvalidInput for a module that is unknown or guarded. */
export async function switchModule(
  client: Client,
  name: string,
  enabled: boolean,
  allowDisabling = false,
): Promise<boolean> {
  const [modules, config] = await Promise.all([listModules(client), client.get(MODULE_CONFIGS, { name })]);
  const names = modules.map(({ metadata }) => metadata.name);
  const module = modules[names.indexOf(name)];
  if (!module && !config) throw invalid('error', `no module is named ${name}${didYouMean(name, names)}`);
  const isAllowed = config?.metadata.annotations?.[ALLOW_DISABLING] === 'true';
  const guard = guardOf(name, { definition: { name, disable: module?.properties.disableOptions } });
  if (!enabled && guard && wasInstalled(module) && !isAllowed && !allowDisabling)
    throw invalid('error', `${guard}\nThe flag --allow-disabling does that.`);
  return setEnabled(client, name, enabled, isAllowed || allowDisabling);
}

/** False if the config said so already. */
export async function setEnabled(
  client: Client,
  name: string,
  enabled: boolean,
  mayDisable: boolean,
): Promise<boolean> {
  const config = await client.get(MODULE_CONFIGS, { name });
  // A permission that outlived its use would let a later slip through.
  const allows = !enabled && mayDisable;
  if (config?.spec.enabled === enabled && allows === (config.metadata.annotations?.[ALLOW_DISABLING] === 'true'))
    return false;
  const object = { metadata: { annotations: { [ALLOW_DISABLING]: allows ? 'true' : null } }, spec: { enabled } };
  if (config) await client.patch(MODULE_CONFIGS, { name }, object);
  else
    await client.apply(MODULE_CONFIGS, { name }, allows ? object : { spec: { enabled } }, { fieldManager: 'fairlead' });
  return true;
}
