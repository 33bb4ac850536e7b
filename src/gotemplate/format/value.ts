import { bounded, deeper } from '../limits.ts';
import {
  Byte,
  Complex,
  Float,
  Func,
  GoMap,
  isInt,
  isSlice,
  NilPointer,
  Struct,
  typeOf,
  type Value,
} from '../values.ts';
import { formatComplex, formatFloat } from './float.ts';
import { formatInteger } from './integer.ts';
import { pad, type Spec } from './spec.ts';
import { formatString } from './string.ts';

/** One argument of printf under one verb. */
export function formatValue(value: Value, verb: string, spec: Spec): string {
  if (value === null) return verb === 'v' || verb === 'T' ? pad('<nil>', spec) : `%!${verb}(<nil>)`;
  if (verb === 'T') return formatPart(typeOf(value), 's', spec, 0);
  // Nothing here has an address, or is an error to wrap.
  if (verb === 'w' || (verb === 'p' && !(value instanceof NilPointer))) return badVerb(value, verb, spec);
  return formatPart(value, verb, spec, 0);
}

function badVerb(value: Value, verb: string, spec: Spec): string {
  return `%!${verb}(${typeOf(value)}=${formatPart(value, 'v', spec, 0)})`;
}

function formatPart(value: Value, verb: string, spec: Spec, depth: number): string {
  if (value === null) return spec.goSyntax ? 'interface {}(nil)' : '<nil>';
  if (isSlice(value) || value instanceof GoMap || value instanceof Struct) {
    return formatComposite(value, verb, spec, deeper(depth));
  }
  return formatScalar(value, verb, spec) ?? badVerb(value, verb, spec);
}

type Composite = readonly Value[] | GoMap | Struct;

function formatScalar(value: Exclude<Value, Composite | null>, verb: string, spec: Spec): string | undefined {
  if (typeof value === 'string') return formatString(value, verb, spec);
  if (typeof value === 'boolean') return verb === 'v' || verb === 't' ? pad(String(value), spec) : undefined;
  if (isInt(value)) return formatInteger(value, verb, spec);
  if (value instanceof Float) return formatFloat(value.value, verb, spec);
  if (value instanceof Complex) return formatComplex(value, verb, spec);
  if (value instanceof Byte) {
    if (verb === 'v' && spec.goSyntax) return formatInteger(value.byte, 'x', { ...spec, sharp: true });
    return formatInteger(value.byte, verb, spec);
  }
  if (value instanceof Func) throw new Error('a function cannot be printed: use call');
  if (verb === 'v') return spec.goSyntax ? `(${typeOf(value)})(nil)` : pad('<nil>', spec);
  if (verb === 'p') return formatInteger(0, 'x', { ...spec, sharp: !spec.sharp });
  return 'bodxX'.includes(verb) ? formatInteger(0, verb, spec) : undefined;
}

function formatComposite(value: Composite, verb: string, spec: Spec, depth: number): string {
  const part = (each: Value): string => formatPart(each, verb, spec, depth);
  function list<T>(open: string, items: readonly T[], format: (item: T) => string, close: string): string {
    const separator = spec.goSyntax ? ', ' : ' ';
    const text = items.reduce((sum, item, index) => bounded(sum + (index > 0 ? separator : '') + format(item)), '');
    return spec.goSyntax ? `${typeOf(value)}{${text}}` : open + text + close;
  }
  if (isSlice(value)) return list('[', value, part, ']');
  if (value instanceof GoMap)
    return list('map[', value.sortedKeys(), (key) => `${part(key)}:${part(value.get(key))}`, ']');
  const named = spec.goSyntax || spec.fieldNames;
  return list('{', value.shape.fields, (name) => (named ? `${name}:` : '') + part(value.field(name)), '}');
}
