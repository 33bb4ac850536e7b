import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findCluster } from './access.ts';

function folderWith(files: Record<string, string>) {
  const dir = mkdtempSync(path.join(tmpdir(), 'fairlead-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), text);
  }
  return dir;
}

const kubeconfig = (user: object) => `
current-context: edge
contexts: [{name: edge, context: {cluster: edge, user: me, namespace: routing}}]
clusters: [{name: edge, cluster: {server: "https://192.0.2.1:6443", certificate-authority-data: ${btoa('CA')}}}]
users: [{name: me, user: ${JSON.stringify(user)}}]`;

const atHome = (text: string) => findCluster({ HOME: folderWith({ '.kube/config': text }) });

test('the first kubeconfig to define a name wins, and its paths are relative to it', async () => {
  const dir = folderWith({
    'a/config': 'clusters: null\nusers: [{name: me, user: {client-certificate: cert, client-key: key}}]',
    'a/cert': 'CERT',
    'a/key': 'KEY',
    b: kubeconfig({ token: 'other' }),
  });
  const access = findCluster({ KUBECONFIG: `${dir}/missing:${dir}/a/config:${dir}/b` });
  expect(access.namespace).toBe('routing');
  expect(access.trust()).toMatchObject({ ca: 'CA', rejectUnauthorized: true });
  expect(await access.credentials.certificate()).toEqual({ cert: 'CERT', key: 'KEY' });
  expect(await access.credentials.token()).toBeUndefined();
});

test('a context that is asked for beats the current one, and the service account', () => {
  const dir = folderWith({
    '.kube/config': kubeconfig({}).replace('contexts: [', '$&{name: lab, context: {cluster: edge, namespace: lab}}, '),
  });
  const env = { HOME: dir, KUBERNETES_SERVICE_HOST: '192.0.2.9' };
  expect(findCluster(env, dir, 'lab').namespace).toBe('lab');
  expect(() => findCluster(env, dir, 'lost')).toThrow('no context named "lost"');
});

test('a pod uses its service account', async () => {
  const dir = folderWith({ token: 'one', namespace: 'edge', 'ca.crt': 'CA' });
  const access = findCluster({ KUBERNETES_SERVICE_HOST: '2001:db8::1', KUBERNETES_SERVICE_PORT: '6443' }, dir);
  expect([access.server.host, access.namespace]).toEqual(['[2001:db8::1]:6443', 'edge']);
  expect(await access.credentials.token()).toBe('one');
});

test('a credential plugin runs again only when its token was refused', async () => {
  const args = ['-p', 'JSON.stringify({status: {token: crypto.randomUUID()}})'];
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args };
  const { credentials } = atHome(kubeconfig({ exec }));
  const token = await credentials.token();
  expect(await credentials.token()).toBe(token);
  credentials.forget();
  expect(await credentials.token()).not.toBe(token);
});

test('an error says what is wrong, and never quotes the file', () => {
  expect(() => findCluster({ HOME: folderWith({}) })).toThrow('found no cluster');
  expect(() => atHome('users: [{token: secret')).toThrow(/config: it is not valid YAML$/);
  expect(() => atHome('current-context: lost')).toThrow('no context named "lost"');
  expect(() => atHome(kubeconfig({ as: 'viewer' }))).toThrow('sets "as"');
});
