/** Whether a downloaded version can take the place of the one that runs. */
import { messageOf } from '../../telemetry/errors.ts';
import type { Engine } from '../engine/engine.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { unmetByModule } from '../releases/requirements.ts';
import { checkSettings, convertSettings } from '../values/settings.ts';

/** Throws what is against it. A first install is let through, and its Module then says what it lacks. */
export async function checkFitness(
  { plan, configs, settings }: Engine,
  folder: ModuleFolder,
  signal: AbortSignal,
): Promise<void> {
  const { name, origin, definition } = folder;
  if (!plan?.modules.get(name)?.isInstalled) return;
  const unmet = unmetByModule(name, origin?.version ?? '', definition.requirements, plan);
  if (unmet) throw new Error(unmet);
  if (definition.stage === 'Experimental' && !settings?.allowExperimentalModules)
    throw new Error('it is experimental, and allowExperimentalModules is not set');
  try {
    checkSettings(
      folder.settings,
      await convertSettings(folder.settings, configs.informer.get(name)?.spec ?? {}, signal),
    );
  } catch (error) {
    throw new Error(`the ModuleConfig does not fit its schema: ${messageOf(error)}`, { cause: error });
  }
}
