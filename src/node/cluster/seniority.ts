/** Of two uplinks that cannot both be, the earlier stays in force. An edit must not use its place to oust another. */
import { declareUplink, mergeUplinks } from '../resolve/uplink.ts';
import { THIS_NODE, toResource, type Accepted, type AcceptedSpec } from './accepted.ts';

function excludeEachOther(...specs: AcceptedSpec[]): boolean {
  const declarations = specs.flatMap((spec) => {
    const { resource } = toResource(spec);
    return resource?.kind === 'Uplink' ? [declareUplink(resource, spec.tableId ?? 0, THIS_NODE)] : [];
  });
  const unheard = { error: (): void => undefined, warn: (): void => undefined };
  return mergeUplinks(declarations, () => true, unheard).length < declarations.length;
}

/** Any move counts, since only the kernel knows whether two names are one interface. */
function losesItsPlace(accepted: Accepted, before: AcceptedSpec, now: AcceptedSpec): boolean {
  if (!before.uplink || !now.uplink) return false;
  if (before.uplink.interface !== now.uplink.interface || before.uplink.vlan?.id !== now.uplink.vlan?.id) return true;
  return [...accepted.values()].some(
    (other) => other.uplink && other !== before && excludeEachOther(other, now) && !excludeEachOther(other, before),
  );
}

/** A change without a spec is a removal. */
export function withChanges(
  accepted: Accepted,
  changes: readonly { readonly key: string; readonly spec: AcceptedSpec | undefined }[],
): Accepted {
  const next = new Map(accepted);
  for (const { key, spec } of changes) {
    const before = next.get(key);
    if (!spec || (before && losesItsPlace(next, before, spec))) next.delete(key);
    if (spec) next.set(key, spec);
  }
  return next;
}
