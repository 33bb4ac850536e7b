/** Routes as the proxy is told them, for tests with no route table. */

export const certificateNamed = (name: string) => ({ id: name, pem: name, fingerprint: name, notAfter: 0 });

export function serverNamed(name: string, fields: object = {}) {
  return { name, service: 'web', pod: '', address: '10.0.0.1', port: 80, weight: 1, checked: false, ...fields };
}

export function served(fields: object = {}, traffic: object = {}) {
  const usual = { balance: 'random', checkIntervalMs: 5000, cookie: { name: 'c' }, forwarded: 'append' };
  return {
    ...{ namespace: 'default', name: 'web', host: 'app.test', path: '/', match: 'prefix', http: 'forward' },
    servers: [serverNamed('a')],
    traffic: { ...usual, requestHeaders: [], responseHeaders: [], ...traffic },
    ...fields,
  };
}
