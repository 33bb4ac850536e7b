/** Access logs. They name the route and the pod, where HAProxy would name a pool slot and a hash. */
import { STDOUT_ADDRESS } from '../../../haproxy/process.ts';
import { quoted } from '../../../haproxy/quote.ts';
import type { AccessLog } from '../../settings.ts';
import { field } from '../fields.ts';

const FORMATS = {
  http: '%ci:%cp [%tr] %ft %b/%s %TR/%Tw/%Tc/%Tr/%Ta %ST %B %CC %CS %tsc %ac/%fc/%bc/%sc/%rc %sq/%bq %hr %hs %{+Q}r',
  tcp: '%ci:%cp [%t] %ft %b/%s %Tw/%Tc/%Tt %B %ts %ac/%fc/%bc/%sc/%rc %sq/%bq',
};

/** `%%` and samples are matched too, so that nothing inside them is taken for a variable. */
const FORMAT_PART = /%%|%(\{[^}]*\})?(?:\[[^\]]*\]|([A-Za-z_]+))/g;

function withRouteNames(format: string): string {
  return format.replace(FORMAT_PART, (part, flags: string | undefined = '', name: string | undefined) => {
    if (name === 'b') return `%${flags}[${field('logName')}]`;
    if (name !== 's') return part;
    return flags.includes('+Q') ? '"%si:%sp"' : '%si:%sp';
  });
}

export function logTarget({ address, raw, maxLength, facility, level }: AccessLog): string {
  const target = address === 'stdout' ? STDOUT_ADDRESS : quoted(address);
  const format = raw || address === 'stdout' ? ' format raw' : '';
  return `log ${target} len ${maxLength}${format} ${quoted(facility)} ${quoted(level)}`;
}

/** For a frontend. A format of the user's is for HTTP. */
export function logLines(log: AccessLog | undefined, mode: 'http' | 'tcp'): string[] {
  if (!log) return [];
  const common = ['log global', ...(log.logEmptyRequests ? [] : ['option dontlognull'])];
  if (mode === 'tcp') return [...common, `log-format ${quoted(withRouteNames(FORMATS.tcp))}`];
  return [
    ...common,
    `log-format ${quoted(withRouteNames(log.format || FORMATS.http))}`,
    ...log.requestHeaders.map(({ name, maxLength }) => `capture request header ${quoted(name)} len ${maxLength}`),
    ...log.responseHeaders.map(({ name, maxLength }) => `capture response header ${quoted(name)} len ${maxLength}`),
    ...(log.cookie ? [`capture cookie ${quoted(log.cookie.name)} len ${log.cookie.maxLength}`] : []),
  ];
}
