/** Kubernetes' label and field selectors, which pick a router's shard. */
import { quote } from '../api/fields.ts';
import { nearest } from '../api/near-miss.ts';

/** Whether a set of labels, or of fields, is selected. */
export type Selector = (values: Readonly<Record<string, string | undefined>>) => boolean;

/** Those that OpenShift's API server selects Routes by. */
const FIELDS = ['metadata.name', 'metadata.namespace', 'spec.host', 'spec.path', 'spec.to.name'];

const NAME = /^[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?$/;
const PREFIX = /^(?=.{1,253}$)[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const REQUIREMENT = /^(!\s*)?([^\s!=<>(),]+)(?:\s*(==|!=|=|<|>)\s*(\S*)|\s+(in|notin)\s*\(([^()]*)\))?$/;
const WHOLE_NUMBER = /^-?\d+$/;

function checkKey(key: string): void {
  const slash = key.indexOf('/');
  if (NAME.test(key.slice(slash + 1)) && (slash < 0 || PREFIX.test(key.slice(0, slash)))) return;
  throw new Error(`${quote(key)} is not a label key such as tier or example.com/tier`);
}

function labelValue(text: string): string {
  const value = text.trim();
  if (value === '' || NAME.test(value)) return value;
  throw new Error(`${quote(value)} is not a label value: it takes up to 63 letters, digits and inner -, _ and .`);
}

function testOfValue(operator: string, operand: string): (value: string | undefined) => boolean {
  if (operator === '<' || operator === '>') {
    if (!WHOLE_NUMBER.test(operand)) throw new Error(`${operator} needs a whole number, not ${quote(operand)}`);
    const [bound, below] = [BigInt(operand), operator === '<'];
    return (value = '') => WHOLE_NUMBER.test(value) && (below ? BigInt(value) < bound : BigInt(value) > bound);
  }
  const listed = new Set<string | undefined>(operand.split(',').map(labelValue));
  const wanted = operator !== '!=' && operator !== 'notin';
  return (value) => listed.has(value) === wanted;
}

function labelRequirement(text: string): Selector {
  const [, not, key, sign, single, word, list] = REQUIREMENT.exec(text.trim()) ?? [];
  const operator = sign ?? word;
  if (key === undefined || (not && operator)) {
    throw new Error(`${quote(text.trim())} is not a requirement such as a=b, a!=b, a in (b,c), a notin (b), a or !a`);
  }
  checkKey(key);
  if (!operator) return (labels) => Object.hasOwn(labels, key) === !not;
  const test = testOfValue(operator, single ?? list ?? '');
  return (labels) => test(Object.hasOwn(labels, key) ? labels[key] : undefined);
}

function fieldRequirement(text: string): Selector {
  const [, name, operator, escaped = ''] = /^([^!=]*)(==|!=|=)((?:[^\\=]|\\[\\,=])*)$/.exec(text) ?? [];
  if (name === undefined) throw new Error(`${quote(text.trim())} is not a requirement such as a=b or a!=b`);
  const field = name.trim();
  if (!FIELDS.includes(field)) {
    const near = nearest(field, FIELDS);
    throw new Error(`unknown field ${quote(field)}: ${near ? `did you mean ${near}?` : `use ${FIELDS.join(', ')}`}`);
  }
  const value = escaped.trim().replace(/\\(.)/g, '$1');
  return (fields) => ((fields[field] ?? '') === value) === (operator !== '!=');
}

function allOf(requirements: readonly Selector[]): Selector {
  return (values) => requirements.every((holds) => holds(values));
}

/** Empty text selects everything. Throws on text that Kubernetes would refuse. */
export function parseLabelSelector(text: string): Selector {
  return allOf(text.trim() === '' ? [] : text.split(/,(?![^()]*\))/).map(labelRequirement));
}

/** The same, for the fields of a Route. */
export function parseFieldSelector(text: string): Selector {
  return allOf((text.trim().match(/(?:[^\\,]|\\.?)+/g) ?? []).map(fieldRequirement));
}
