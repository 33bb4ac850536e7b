/** The router's own files: its default certificate, the CAs that it trusts, and its error pages. */
import path from 'node:path';
import { readAuthority } from './certificates.ts';
import { ownCertificate, parseCertificate, readPair } from './files/certificate.ts';
import { parseErrorPage } from './files/error-page.ts';
import { follow, readBytes, readSource, readText, type Following, type Source } from './files/follow.ts';
import { parseRevocationLists } from './files/revocation-lists.ts';
import type { Authority, Certificate, Materials } from './model.ts';
import type { MaterialSources, RouterSettings } from './settings.ts';

/** Each file gives a part, and is good or bad alone. */
type Part = Partial<Omit<Materials, 'errorPages'> & Materials['errorPages']>;

async function authorityIn(file: string): Promise<Authority> {
  const result = readAuthority(await readText(file));
  if ('problem' in result) throw new Error(result.problem);
  return result;
}

function certificateSource(sources: MaterialSources): Source<Part>[] {
  const { defaultCertificate: text, defaultCertificatePath: file, defaultCertificateDir: folder } = sources;
  const source = (place: string, files: string[], read: () => Certificate | Promise<Certificate>): Source<Part>[] => [
    { what: 'the default certificate', place, files, read: async () => ({ defaultCertificate: await read() }) },
  ];
  if (text) return source('--default-certificate (DEFAULT_CERTIFICATE)', [], () => parseCertificate(text));
  if (file) return source(file, [file], () => readPair(file, file));
  const [certificate, key] = [path.join(folder, 'tls.crt'), path.join(folder, 'tls.key')];
  return folder ? source(folder, [certificate, key], () => readPair(certificate, key)) : [];
}

function sourcesOf({ materials, bufferSize, maxRewriteSize }: RouterSettings): Source<Part>[] {
  const room = bufferSize - maxRewriteSize;
  const source = (what: string, file: string, read: (file: string) => Promise<Part>): Source<Part>[] =>
    file ? [{ what, place: file, files: [file], read: () => read(file) }] : [];
  const pageIn = async (file: string): Promise<Buffer> => parseErrorPage(await readBytes(file), room);
  const listsIn = async (file: string): Promise<string> => parseRevocationLists(await readBytes(file));
  const { destinationCaPath, clientCaPath, clientCrlPath, errorPage503Path, errorPage404Path } = materials;
  return [
    ...certificateSource(materials),
    ...source('the destination CA', destinationCaPath, async (file) => ({ destinationCa: await authorityIn(file) })),
    ...source('the client CA', clientCaPath, async (file) => ({ clientCa: await authorityIn(file) })),
    ...source('the client CRL', clientCrlPath, async (file) => ({ clientCrl: await listsIn(file) })),
    ...source('the 503 page', errorPage503Path, async (file) => ({ 503: await pageIn(file) })),
    ...source('the 404 page', errorPage404Path, async (file) => ({ 404: await pageIn(file) })),
  ];
}

/** Rejects as `followMaterials` would, and writes nothing. */
export async function checkMaterials(settings: RouterSettings): Promise<void> {
  for (const source of sourcesOf(settings)) await readSource(source);
}

/** Rejects if a file is bad now. Until `signal` aborts, `onChange` then gets all the materials whenever one changes. */
export async function followMaterials(
  settings: RouterSettings,
  log: Following<Part>['log'],
  onChange: (materials: Materials) => void,
  signal: AbortSignal,
): Promise<Materials> {
  const failed = new AbortController();
  const parts: Part = {};
  let current: (() => Materials) | undefined;
  const following = {
    log,
    signal: AbortSignal.any([signal, failed.signal]),
    onChange(part: Part): void {
      Object.assign(parts, part);
      if (current) onChange(current());
    },
  };
  try {
    for (const source of sourcesOf(settings)) Object.assign(parts, await follow(source, following));
    const first = parts.defaultCertificate ?? (await ownCertificate(settings.workDir, settings.policy.routerDomain));
    current = (): Materials => {
      const { defaultCertificate = first, destinationCa, clientCa, clientCrl, ...errorPages } = parts;
      return { defaultCertificate, destinationCa, clientCa, clientCrl, errorPages };
    };
    return current();
  } catch (error) {
    failed.abort();
    throw error;
  }
}
