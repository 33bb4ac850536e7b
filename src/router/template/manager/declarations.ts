/** What a template has declared in its backends. HAProxy's socket does not tell a server's options. */

export const SPARE_SERVER_NAME = '_dynamic-pod';

const WORD = /#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\#])+/g;
const QUOTING = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g;
const SECTION =
  /^(?:global|defaults|frontend|backend|listen|peers|resolvers|userlist|cache|ring|mailers|program|http-errors|log-forward|fcgi-app|crt-store)$/;

/** A server's options, each with its argument or `''`. */
export type Options = ReadonlyMap<string, string>;

export interface Declaration {
  /** The words of its `cookie` line. */
  readonly cookie: readonly string[] | undefined;
  /** From `default-server`, which a server that is added live does not get by itself. */
  readonly defaults: Options;
  /** By name. They include the defaults. */
  readonly servers: ReadonlyMap<string, Options>;
}

/** The options that have no argument. All others have one. */
const SWITCH =
  /^(?:(?:no|force|send-proxy)(?:-.*)?|ssl|ssl-reuse|tls-tickets|check|check-(?:ssl|send-proxy|via-socks4|reuse-pool)|agent-check|backup|disabled|enabled|stick|non-stick|tfo|allow-0rtt|sni-auto)$/;

function wordsOf(line: string): string[] {
  const words = (line.match(WORD) ?? []).filter((word) => !word.startsWith('#'));
  return words.map((word) =>
    word.replace(
      QUOTING,
      (_, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(.)/g, '$1') ?? escaped ?? '',
    ),
  );
}

function withOptions(base: Options, words: readonly string[]): Options {
  const options = new Map(base);
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? '';
    options.delete(word.startsWith('no-') ? word.slice('no-'.length) : `no-${word}`);
    options.set(word, SWITCH.test(word) ? '' : (words[++index] ?? ''));
  }
  return options;
}

export function without(options: Options, names: readonly string[]): Map<string, string> {
  return new Map([...options].filter(([name]) => !names.includes(name)));
}

export function isSpare(server: string): boolean {
  return server.startsWith(SPARE_SERVER_NAME);
}

/** `3` is 1 to 3. */
function numbersIn(range: string): number[] {
  const [last = 0, first = 1] = range.split('-').map(Number).reverse();
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** By backend. HAProxy has accepted the text, so nothing is checked. */
export function readDeclarations(config: string): Map<string, Declaration> {
  const [backends, defaults] = [new Map<string, Declaration>(), new Map<string, Declaration>()];
  let latest: Declaration | undefined;
  let section = {
    cookie: undefined as Declaration['cookie'],
    defaults: new Map() as Options,
    servers: new Map<string, Options>(),
  };
  for (const line of config.split('\n')) {
    const keyword = /\S+/.exec(line)?.[0] ?? '';
    if (SECTION.test(keyword)) {
      const words = wordsOf(line);
      const parent =
        words.at(-2) === 'from' ? defaults.get(words.at(-1) ?? '') : keyword === 'defaults' ? undefined : latest;
      section = { cookie: parent?.cookie, defaults: parent?.defaults ?? new Map(), servers: new Map() };
      if (keyword === 'backend') backends.set(words[1] ?? '', section);
      if (keyword === 'defaults') defaults.set(words[1] ?? '', (latest = section));
    } else if (keyword === 'cookie') section.cookie = wordsOf(line).slice(1);
    else if (keyword === 'default-server') section.defaults = withOptions(section.defaults, wordsOf(line).slice(1));
    else if (keyword === 'server') {
      const [, name = '', , ...rest] = wordsOf(line);
      section.servers.set(name, withOptions(section.defaults, rest));
    } else if (keyword === 'server-template') {
      const [, prefix = '', range = '', , ...rest] = wordsOf(line);
      for (const number of numbersIn(range))
        section.servers.set(`${prefix}${number}`, withOptions(section.defaults, rest));
    }
  }
  return backends;
}
