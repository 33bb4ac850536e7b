/** An error page is a whole HTTP response, often written by hand. */

const BOM = /^\xef\xbb\xbf/;
const LINE_END = /\r?\n|\r(?!\n)/;
const EMPTY_LINE = new RegExp(`(?:${LINE_END.source})[ \t]*(?:${LINE_END.source})`);
const STATUS_LINE = /^HTTP\/1\.[01] +([2-5]\d\d)(?: +([\t -~]*))?$/i;
const HEADER = /^([-!#$%&'*+.^_`|~0-9A-Za-z]+)[ \t]*:[ \t]*([\t -~\x80-\xff]*)$/;
/** HAProxy's default for tune.http.maxhdr, less the status line and our Content-Length. */
const MAX_HEADERS = 98;
/** What HAProxy's own form of a message adds: a fixed part, and some bytes for each header. */
const OVERHEAD = { message: 256, header: 8 };

/** Writes the response anew with CRLF and its true length. `room` is the bytes that HAProxy has for it. */
export function parseErrorPage(bytes: Buffer, room: number): Buffer {
  const text = bytes.toString('latin1').replace(BOM, '').trimStart();
  const blank = EMPTY_LINE.exec(text);
  const body = blank ? text.slice(blank.index + blank[0].length) : '';
  const [first = '', ...lines] = text.slice(0, blank?.index).trimEnd().split(LINE_END);
  const [, status, reason = ''] = STATUS_LINE.exec(first.trim()) ?? [];
  if (status === undefined) {
    throw new Error(
      'it must be a whole HTTP response, which starts with a line like "HTTP/1.0 503 Service Unavailable"',
    );
  }
  const headers = lines.flatMap((line, index) => {
    const [, name, value = ''] = HEADER.exec(line) ?? [];
    if (name === undefined) throw new Error(`line ${index + 2} is no header: an empty line must come before the body`);
    return /^(content-length|transfer-encoding)$/i.test(name) ? [] : [`${name}: ${value.trimEnd()}`];
  });
  if (!blank) throw new Error('it breaks off before the empty line that ends its headers');
  if (headers.length > MAX_HEADERS) throw new Error(`it has more than ${MAX_HEADERS} headers`);
  if (body !== '' && /^[23]04$/.test(status)) throw new Error(`a response with status ${status} can have no body`);
  const head = [`HTTP/1.1 ${status} ${reason}`, ...headers, `Content-Length: ${body.length}`];
  const page = Buffer.from(`${head.join('\r\n')}\r\n\r\n${body}`, 'latin1');
  const limit = room - OVERHEAD.message - OVERHEAD.header * head.length;
  if (page.length > limit) {
    throw new Error(`it has ${page.length} bytes, and ${limit} fit: shorten it, or raise ROUTER_BUF_SIZE`);
  }
  return page;
}
