/** PEM as people paste it: indented, with CRLF, on one line, or with text between the blocks. */

export interface Flaw {
  /** Never quotes the text, which may hold a key. */
  readonly problem: string;
}

export interface PemBlock {
  readonly label: string;
  readonly der: Buffer;
}

const BOUNDARY = /-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----/g;
/** "-----BEGIN" in base64. */
const ENCODED_TWICE = /^\s*LS0tLS1CRUdJT/;

/** At least one block. A problem reads on from the name of the text. */
export function parsePem(text: string, maxKib: number): PemBlock[] | Flaw {
  if (text.length > maxKib * 1024) return { problem: `is over the limit of ${maxKib} KiB` };
  const blocks: PemBlock[] = [];
  let open: { label: string; start: number } | undefined;
  for (const { 0: line, 1: side, 2: label = '', index } of text.matchAll(BOUNDARY)) {
    if (!open) {
      if (side === 'END') return { problem: `has a ${label} block with no BEGIN line` };
      open = { label, start: index + line.length };
      continue;
    }
    if (side === 'BEGIN' || label !== open.label) break;
    const body = text.slice(open.start, index).replace(/\s+/g, '');
    if (label.startsWith('ENCRYPTED') || body.startsWith('Proc-Type:')) {
      return { problem: 'has an encrypted key; remove its passphrase with openssl pkey' };
    }
    if (!/^[A-Za-z0-9+/]+={0,2}$/.test(body)) return { problem: `has a ${label} block that is not base64` };
    blocks.push({ label, der: Buffer.from(body, 'base64') });
    open = undefined;
  }
  if (open) return { problem: `has a ${open.label} block with no END line` };
  if (blocks.length > 0) return blocks;
  return { problem: `has no PEM block${ENCODED_TWICE.test(text) ? ': it is in base64 once too often' : ''}` };
}

export function formatPem({ label, der }: PemBlock): string {
  return `-----BEGIN ${label}-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
}
