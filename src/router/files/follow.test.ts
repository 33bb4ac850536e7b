import { X509Certificate } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { certificate } from '../../../test/lab/pki.ts';
import { currentLogin } from '../stats/access.ts';
import { readPair } from './certificate.ts';

const folder = mkdtempSync(`${tmpdir()}/fairlead-files-`);
afterAll(() => rmSync(folder, { recursive: true }));

const pair = certificate('app.test');

function saved(content: string | Buffer) {
  writeFileSync(`${folder}/file`, content);
  return `${folder}/file`;
}
const login = (content: string | Buffer) => currentLogin({ user: { text: 'u' }, password: { path: saved(content) } });
const chain = (content: string | Buffer) => readPair(saved(content), `${folder}/file`);

test('a BOM and CRLF change neither a password nor a certificate', async () => {
  expect(await login('\ufeffpäss\r\n')).toBe('u:päss');
  expect((await chain(`\ufeff${pair.pem.replaceAll('\n', '\r\n')}`)).fingerprint).toBe(pair.fingerprint);
});

test('a file that is not UTF-8 is refused for that, and not misread', async () => {
  await expect(login(Buffer.from('päss\n', 'latin1'))).rejects.toThrow('is not UTF-8');
  await expect(login(Buffer.from('\ufeffpass\r\n', 'utf16le'))).rejects.toThrow('is not UTF-8');
  await expect(chain(new X509Certificate(pair.cert).raw)).rejects.toThrow('binary like DER');
});
