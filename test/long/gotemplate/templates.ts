// Random templates over the data of data.ts. Expressions mostly have the type that their place needs, so that most run.
import { characterLiteral, formatLiteral, numberLiteral, stringLiteral } from './literals.ts';
import type { Random } from './random.ts';

const TYPES = ['string', 'int', 'float', 'bool', 'list', 'map', 'pair', 'any'] as const;
type Type = (typeof TYPES)[number];

const LEAVES: Record<Type, string> = {
  string: '$.S $.S $.Pair.Key $.Pair.Title pair.Key $.Pair.Self.Title "" "a" "b" "héé" "\\xa9"',
  int: "$.I $.Pair.N pair.N 0 1 2 3 -1 0x2 0b11 '\\x02'",
  float: '$.F 0.0 1.5 -2e3 1e0 2i 0i',
  bool: '$.B true false',
  list: '$.List',
  map: '$.Map $.Strings $.Ints $.Pairs',
  pair: '$.Pair pair $.Pair.Self',
  any: '. . . $ $.Any $.Nil nil $.Map.a $.Map.b $.Map.none $.Map.none.more $.Map.a.Key $.Strings.a $.Pairs.a.N $.Map.constructor',
};
const RISKY = '.Key .a .S .Title $.Nil.Key $.Nil.Title $.Any.a $.None $.S.length refuse .__proto__ $x $y.Key';
const TEXTS = ['a', 'text', ' ', '\n', ' b ', '\t\r\n c\n', '{', '}}', 'é', '\u00a0', '-'];

class Writer {
  readonly random: Random;
  variables: { name: string; type: Type }[] = [];
  inRange = false;
  /** Those that this one may call. None calls itself. */
  callable: string[] = [];

  constructor(random: Random) {
    this.random = random;
  }

  operand(wanted: Type, depth: number): string {
    const { random } = this;
    if (random.oneIn(150)) return random.word(RISKY);
    const type = random.oneIn(wanted === 'any' ? 1 : 40) ? random.pick([...TYPES, 'any'] as const) : wanted;
    const fitting = this.variables.filter((each) => each.type === type || wanted === 'any');
    if (fitting.length > 0 && random.oneIn(3)) return random.pick(fitting).name;
    if (depth <= 0 || random.oneIn(2)) return random.word(LEAVES[type]);
    if (random.oneIn(20)) return `(${this.declaration(type, depth - 1)})`;
    return `(${this.pipeline(type, depth - 1)})`;
  }

  pipeline(type: Type, depth: number): string {
    const words = this.command(type === 'any' ? this.random.pick(TYPES) : type, depth);
    if (words.length < 2 || !this.random.oneIn(4)) return words.join(this.random.pick([' ', ' ', '\n', '  ']));
    return `${words.pop()}${this.random.pick([' | ', '|'])}${words.join(' ')}${this.random.oneIn(5) ? ' | same' : ''}`;
  }

  command(type: Type, depth: number): string[] {
    const { random } = this;
    const of = (each: Type) => this.operand(each, depth);
    const many = (least: number, most: number, each: Type) => random.some(least, most, () => of(each));
    const count = random.below(3);
    const comparable = random.pick(['string', 'int', 'float'] as const);
    const commands: Record<Type, (() => string[])[]> = {
      string: [
        () => [random.word('print println html js urlquery'), ...many(0, 3, 'any')],
        () => ['printf', formatLiteral(random, count), ...many(count, count, 'any')],
        () => [random.pick(['glue', 'call glueFn']), ...many(1, 3, 'string')],
        () => [random.pick(['digits', 'call digitsFn']), of('int')],
        () => ['slice', of('string'), ...many(0, 2, 'int')],
        () => ['index', '$.Strings', of('string')],
        () => [`${of('pair')}.Join`, of('string'), of('int')],
        () => [
          random.oneOf(
            () => `${of('pair')}.Key`,
            () => stringLiteral(random),
          ),
        ],
        () => ['keyOf', of('pair')],
      ],
      int: [
        () => ['len', of(random.pick(['string', 'list', 'map'] as const))],
        () => ['index', '$.Ints', of('string')],
        () => ['index', '"\\x01\\x00\\x03\\x02"', of('int')],
        () => ['size', of('list')],
      ],
      float: [],
      bool: [
        () => [random.word('eq ne lt le gt ge'), of(comparable), of(comparable)],
        () => ['eq', ...many(2, 4, random.pick(TYPES))],
        () => [random.word('eq ne'), of('any'), random.word('nil $.Nil $.Map.none')],
        () => ['not', of('any')],
        () => ['flip', of('bool')],
      ],
      list: [() => ['slice', of('list'), ...many(0, 3, 'int')]],
      map: [],
      pair: [() => ['index', '$.Pairs', of('string')]],
      any: [() => ['index', of('map'), ...many(0, 1, 'string')], () => ['index', of('list'), ...many(1, 2, 'int')]],
    };
    return random.oneOf(
      () => [of(type)],
      () =>
        random.oneOf(
          () => [random.word('and or'), ...many(1, 3, type)],
          () => ['same', of(type)],
        ),
      ...commands[type],
    );
  }

  declaration(type: Type, depth: number): string {
    const value = this.pipeline(type, depth);
    const known = this.variables.filter((each) => each.type === type);
    if (known.length > 0 && this.random.oneIn(2)) return `${this.random.pick(known).name} = ${value}`;
    return `${this.declare(type)}${this.random.pick([' := ', ':='])}${value}`;
  }

  declare(type: Type): string {
    const name = this.random.word('$x $y $z $é $1 $__proto__');
    this.variables = [...this.variables.filter((each) => each.name !== name), { name, type }];
    return name;
  }

  action(inside: string): string {
    return `{{${this.random.pick(['', '', ' ', '- ', '-\n'])}${inside}${this.random.pick(['', '', ' ', ' -', '\t -'])}}}`;
  }

  list(depth: number): string {
    return this.random.some(1, 3, () => this.node(depth)).join('');
  }

  node(depth: number): string {
    const { random } = this;
    const leaves = [
      () => random.pick(TEXTS),
      () => this.action(this.pipeline('any', 2)),
      () => this.action(this.operand('any', 0)),
      () => this.action(this.declaration(random.pick(TYPES), 1)),
      () =>
        this.inRange
          ? this.action(random.word('break continue'))
          : `{{${random.pick(['', '- '])}/* }}\n */${random.pick(['', ' -'])}}}`,
    ];
    if (this.callable.length > 0)
      leaves.push(() =>
        this.action(`template "${random.pick(this.callable)}" ${random.pick(['$', '$', '$', '.', ''])}`),
      );
    if (depth <= 0 || random.oneIn(2)) return random.oneOf(...leaves);
    const outer = this.variables;
    const text = random.oneOf(
      () => this.choice(random.word('if with'), depth - 1),
      () => this.range(depth - 1),
      () =>
        random.oneIn(3)
          ? this.action(`block "b${random.below(9)}" $`) + new Writer(random).list(depth - 1) + this.action('end')
          : '',
    );
    this.variables = outer;
    return text;
  }

  choice(keyword: string, depth: number): string {
    const { random } = this;
    const branch = () =>
      `${keyword} ${random.oneIn(3) ? this.declaration(random.pick(TYPES), 1) : this.pipeline('any', 1)}`;
    const first = this.action(branch()) + this.list(depth);
    const more = random.some(0, random.below(3), () => this.action(`else ${branch()}`) + this.list(depth));
    return first + more.join('') + this.ending(depth);
  }

  range(depth: number): string {
    const { random, inRange } = this;
    const type = random.pick(['list', 'map', 'int', 'list', 'map', 'any'] as const);
    const value = type === 'any' ? random.word('$.Any $.Map.a $.Nil .') : this.pipeline(type, 1);
    const assigns = this.variables.length > 0 && random.oneIn(4);
    const names = random.some(0, type === 'int' && !random.oneIn(20) ? 1 : 2, () =>
      assigns ? random.pick(this.variables).name : this.declare('any'),
    );
    const head = this.action(`range ${names.length > 0 ? `${names.join(', ')} ${assigns ? '=' : ':='} ` : ''}${value}`);
    this.inRange = true;
    const body = this.list(depth);
    this.inRange = inRange;
    return head + body + this.ending(depth);
  }

  ending(depth: number): string {
    return (this.random.oneIn(2) ? this.action('else') + this.list(depth) : '') + this.action('end');
  }
}

export function randomTemplate(random: Random): string {
  const callable: string[] = [];
  const write = (depth: number) => Object.assign(new Writer(random), { callable }).list(depth);
  const definitions = random.some(0, random.below(3), () => {
    const body = random.oneIn(5) ? random.pick(['', ' \n', '\u00a0', '{{/**/}}']) : write(1);
    const name = random.word('one two three constructor __proto__');
    if (!body.includes(`"${name}"`)) callable.push(name);
    return `{{define "${name}"}}${body}{{end}}`;
  });
  return definitions.join('') + write(3);
}

const SCRAPS = [
  ...'{{ }} {{- -}} {{end}} {{else}} {{break}} ( ) | , := = : . $ $x .a " ` \' \\ - + /* */ 0 1 e _ i # é nil true'.split(
    ' ',
  ),
  ...'if else end range with define block template break continue and not len index slice call printf'
    .split(' ')
    .map((word) => `${word} `),
  ' ',
  '\n',
];

/** With a few of its tokens dropped, repeated, swapped or replaced. */
export function mutated(random: Random, text: string): string {
  const tokens = text.match(random.oneIn(4) ? /[^]/gu : /\{\{|\}\}|:=|[$.]?\w+|[^]/gu) ?? [];
  for (let left = 1 + random.below(2); left > 0; left--) {
    const added = random.some(0, 1, () => random.pick(random.oneIn(3) ? [' ', ...tokens] : SCRAPS));
    tokens.splice(random.below(tokens.length + 1), random.below(2), ...added);
  }
  return tokens.join('');
}

/** An action of any tokens. */
export function randomSoup(random: Random): string {
  const inside = random.some(1, 5, () => random.pick(SCRAPS) + random.pick(['', ' '])).join('');
  return `{{$x := 1}}{{range 1}}{{${inside}}}${random.pick(['', 'a{{end}}'])}{{end}}`;
}

export function randomPrintf(random: Random): string {
  const count = 1 + random.below(random.pick([1, 1, 3]));
  const argument = () =>
    random.word(
      '.S .S .I .I .F .F .F .B .List .Map .Strings .Ints .Pairs .Pair .Nil .Any . nil 3 -7 1.5-2i (index\t"é"\t0)',
    );
  return `{{printf ${formatLiteral(random, count)} ${random.some(count - Number(random.oneIn(9)), count + random.below(2), argument).join(' ')}}}`;
}

export function randomLiteral(random: Random): string {
  const literal = random.pick([numberLiteral, numberLiteral, numberLiteral, stringLiteral, characterLiteral])(random);
  return `{{${random.pick(['', 'digits ', 'printf "%T %[1]v %[1]x" ', 'js ', 'urlquery ', 'len '])}${literal}}}`;
}
