/** Lets the ingress operator ask what a router would say to its settings, before a pod finds out by failing. */
import { spawnSync } from 'node:child_process';
import { quoted } from '../haproxy/quote.ts';
import type { RouterChecks, Variables } from '../operators/ingress/references.ts';
import { readAuthority } from '../router/certificates.ts';
import { parseCertificate } from '../router/files/certificate.ts';
import { parseErrorPage } from '../router/files/error-page.ts';
import { messageOf } from '../telemetry/errors.ts';
import { Given, type Setting } from './router-flags/given.ts';
import { buffersOf, tlsOf } from './router-flags/proxying.ts';
import { ADMISSION, CLUSTER, HTTP, LOGS, PROCESS, ROUTE_DEFAULTS, TIMEOUTS, TLS } from './router-flags/table.ts';
import { InvalidUsage } from './usage.ts';

const SETTINGS = [ADMISSION, CLUSTER, HTTP, LOGS, PROCESS, ROUTE_DEFAULTS, TIMEOUTS, TLS].flatMap((group) =>
  Object.values<Setting>(group),
);
/** The settings whose syntax only HAProxy knows, each with a line that has it parsed. */
const HAPROXY_SYNTAX: readonly (readonly [Setting<string>, (word: string) => string])[] = [
  [LOGS.format, (word) => `log-format ${word}`],
  [HTTP.uniqueIdFormat, (word) => `unique-id-format ${word}`],
  [TLS.clientSubject, (word) => `http-request deny if { ssl_c_s_dn -m reg -- ${word} }`],
];
const MAX_REMEMBERED = 256;

function flawOf(check: () => unknown): string | undefined {
  try {
    return void check();
  } catch (error) {
    return messageOf(error);
  }
}

/** It only parses, and opens no socket. Where there is no HAProxy, nothing is found. */
function haproxyRefusal(line: string): string | undefined {
  const input = `frontend check\n mode http\n bind unix@/check\n log stdout local1\n timeout client 1s\n ${line}\n`;
  // Node gives a child a socket for its input, which cannot be opened by name.
  const { error, stderr } = spawnSync('sh', ['-c', 'cat | haproxy -c -f /dev/stdin'], {
    input,
    encoding: 'utf8',
    timeout: 5000,
  });
  if (error) return undefined;
  return /^\[ALERT\].*?\[\/dev\/stdin:\d+\] ?: *(.*)$/m.exec(stderr)?.[1];
}

export function routerChecks(): RouterChecks {
  const refusals = new Map<string, string | undefined>();
  const refusalOf = (line: string): string | undefined => {
    if (refusals.size > MAX_REMEMBERED) refusals.clear();
    if (!refusals.has(line)) refusals.set(line, haproxyRefusal(line));
    return refusals.get(line);
  };
  const given = (variables: Variables): Given => new Given(SETTINGS, {}, variables);
  return {
    variables(variables) {
      try {
        const parsed = given(variables);
        buffersOf(parsed);
        tlsOf(parsed);
        return HAPROXY_SYNTAX.flatMap(([setting, lineOf]) => {
          const text = parsed.get(setting);
          const message = text && refusalOf(lineOf(quoted(text)));
          return message ? [{ name: parsed.nameOf(setting), message }] : [];
        });
      } catch (error) {
        if (!(error instanceof InvalidUsage)) return [{ name: 'its variables', message: messageOf(error) }];
        return error.diagnostics.map(({ file, message }) => ({
          name: file.split(' ')[1] ?? '',
          message: message.replace(/\.$/, ''),
        }));
      }
    },
    certificate: (certificate, key) =>
      flawOf(() => parseCertificate(certificate, certificate.includes('PRIVATE KEY-----') ? undefined : key)),
    authority(pem) {
      const result = readAuthority(pem);
      return 'problem' in result ? result.problem : undefined;
    },
    errorPage(page, variables) {
      const { bufferSize, maxRewriteSize } = buffersOf(given(variables));
      return flawOf(() => parseErrorPage(page, bufferSize - maxRewriteSize));
    },
  };
}
