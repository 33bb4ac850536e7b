import { expect, test } from 'vitest';
import { route, service } from './manifests.ts';
import { newSite } from './site.ts';

test('a misspelt field of an EndpointSlice or Endpoints is named, and the site stays up', async () => {
  const site = await newSite();
  const [pod] = await site.pods('pod');
  const web = route('web', 'app.example.com', 'web');
  const [definition, slice] = service('web', pod);
  const { address: ip, port } = pod;
  const subsets = [{ addresses: [{ ip, nodeName: 'n' }], notReadyAddresses: [], ports: [{ port }] }];
  const endpoints = { apiVersion: 'v1', kind: 'Endpoints', metadata: { name: 'web' }, subsets };
  const fairlead = await site.run([web, definition, slice, endpoints]);

  for (const [object, field, slip] of [
    [slice, 'endpoints', 'endpionts'],
    [slice, 'port', 'prot'],
    [endpoints, 'subsets', 'subset'],
    [endpoints, 'addresses', 'adresses'],
  ] as const) {
    site.write([web, definition, JSON.parse(JSON.stringify(object).replace(`"${field}"`, `"${slip}"`)) as object]);
    await fairlead.printed(`did you mean ${field}?`);
    expect(await site.client.who('app.example.com')).toBe('pod');
  }
});
