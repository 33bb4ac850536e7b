/** The agent's input: an ipruler config. */
import { InvalidInput } from '../../manifests/diagnostic.ts';
import { isSharedKind } from '../../manifests/kinds.ts';
import { combine, type Manifests } from '../../manifests/parse.ts';
import { parseAside } from '../../manifests/parse-aside.ts';

const POSTED = 'request';

export function requireIpruler(manifests: Manifests): Manifests {
  const message = 'the agent takes only an ipruler config in this mode: fairlead run takes the other kinds';
  const hasConfig = manifests.resources.some(({ kind }) => kind === 'IprulerConfig');
  const strangers = manifests.resources.filter(
    ({ kind }) => kind !== 'IprulerConfig' && !(hasConfig && isSharedKind(kind)),
  );
  if (strangers.length === 0) return manifests;
  throw new InvalidInput(manifests.withProblems(strangers.map((object) => ({ object, path: ['kind'], message }))));
}

export async function parsePosted(text: string): Promise<Manifests> {
  const parsed = await parseAside({ name: POSTED, text });
  // A body has a length, so it is never cut short.
  const resources = parsed.resources.map(({ resource, at }) => ({
    resource: { ...resource, bareLastKey: undefined },
    at,
  }));
  return requireIpruler(combine([{ ...parsed, resources }]));
}

/** As ipruler counts it: all four lists are empty. */
export function isEmptyConfig({ resources, errors }: Manifests): boolean {
  const lists = resources.flatMap((each) =>
    each.kind === 'IprulerConfig' ? [each.rules, each.routes, each.vlans, each.settings?.['table-hard-sync']] : [],
  );
  return errors.length === 0 && lists.every((list) => !list?.length);
}
