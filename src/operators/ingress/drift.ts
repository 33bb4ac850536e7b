/** Whether an object on the server is what was asked for, allowing for what the server fills in and leaves out. */

/** By field name. A field that is not listed was added by someone. */
const SERVER_DEFAULTS = new Map<string, unknown>(
  Object.entries({
    revisionHistoryLimit: 10,
    progressDeadlineSeconds: 600,
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    serviceAccount: 'router',
    terminationMessagePath: '/dev/termination-log',
    successThreshold: 1,
    scheme: 'HTTP',
    defaultMode: 0o644,
    sessionAffinity: 'None',
    internalTrafficPolicy: 'Cluster',
  }),
);
/** The server spells a quantity in its own way: `0.5` comes back as `500m`. */
const QUANTITY_MAPS = ['requests', 'limits'];
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];

export function parseQuantity(value: unknown): number | undefined {
  const [, amount, binary, decimal = ''] =
    /^(\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+)(?:([KMGTPE])i|([numkMGTPE]))?$/.exec(String(value)) ?? [];
  if (amount === undefined) return undefined;
  const factor = binary ? 1024 ** ('KMGTPE'.indexOf(binary) + 1) : 1000 ** (DECIMAL_SUFFIXES.indexOf(decimal) - 3);
  return Number((Number(amount) * factor).toPrecision(12));
}

function isObject(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null;
}

function isEmpty(value: unknown): boolean {
  return isObject(value) ? Object.keys(value).length === 0 : (value ?? '') === '';
}

/** The server drops an empty field, but not an empty label. */
function isLabels(field: string): boolean {
  return ['labels', 'matchLabels', 'nodeSelector', 'selector'].includes(field);
}

export function isAsDesired(desired: unknown, current: unknown, field = ''): boolean {
  if (!isObject(desired) || !isObject(current)) return desired === current || (isEmpty(desired) && isEmpty(current));
  if (Array.isArray(desired) && desired.length !== current.length) return false;
  return [...new Set([...Object.keys(desired), ...Object.keys(current)])].every((key) => {
    const [wanted, found] = [desired[key], current[key]];
    if (QUANTITY_MAPS.includes(field)) return parseQuantity(wanted) === parseQuantity(found);
    if (isLabels(field) && !isObject(wanted)) return wanted === found;
    if (wanted === undefined && found === SERVER_DEFAULTS.get(key)) return true;
    return isAsDesired(wanted, found, key);
  });
}
