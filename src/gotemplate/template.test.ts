import { describe, expect, test } from 'vitest';
import { Float, func, GoMap, method, parse, structType, TemplateError, toBytes, type Value } from './index.ts';

const Server = structType('Server', ['Name', 'Port'], {
  Address: method(['string'], (self, host) => `${host}:${self.field('Port')}`),
  Self: method([], (self) => self),
});
const mapOf = (entries: object, zero: Value = null) => new GoMap(new Map(Object.entries(entries)), zero);
const web = Server.of({ Name: 'web', Port: 80 });

const FUNCTIONS = {
  twice: func(['int'], (n) => 2 * Number(n)),
  join: func(['string'], (separator, ...parts) => parts.join(separator), 'string'),
  count: func(['map'], (map) => map.entries.size),
  refuse: func([], () => {
    throw new Error('not today');
  }),
};
const DATA = mapOf({
  web,
  none: Server.nil,
  nothing: null,
  list: ['a', 'b', 'c'],
  empty: [],
  weights: mapOf({ b: 2, '😀': 5, '\uffee': 4, a: 1, B: 0 }, 0),
  servers: mapOf({ web }, Server.of({ Name: '', Port: 0 })),
  ratio: new Float(0.5),
  twice: FUNCTIONS.twice,
});

const render = (text: string, data: Value = DATA) => parse('t', text, FUNCTIONS).execute('t', data);

describe.each(
  Object.entries({
    text: [
      ['a {{- 1 -}} \n\tb', 'a1b'],
      ['a {{-3}} b', 'a -3 b'],
      ['a {{- /* }} */ -}} b{{/**/}} c', 'ab c'],
      ['\u00a0{{- 1}} }} {', '\u00a01 }} {'],
    ],
    choices: [
      ['{{if 0}}a{{else if ""}}b{{else if .empty}}c{{else if .none}}d{{else if 0.0}}e{{else}}f{{end}}', 'f'],
      ['{{if index .servers "absent"}}a struct is true{{end}}', 'a struct is true'],
      ['{{with .absent}}a{{else with $s := .web}}{{.Name}} {{$s.Port}}{{end}}', 'web 80'],
      ['{{with $x := 0}}{{else}}{{$x}} {{len .list}}{{end}}', '0 3'],
    ],
    ranges: [
      ['{{range $i, $e := .list}}{{$i}}{{$e}}{{.}} {{end}}', '0aa 1bb 2cc '],
      ['{{range $k, $v := .weights}}{{$k}}{{$v}}{{end}}', 'B0a1b2\uffee4😀5'],
      ['{{range 9}}{{if eq . 1}}{{continue}}{{else if eq . 4}}{{break}}{{end}}{{.}}{{end}}', '023'],
      ['{{range .empty}}{{else}}a{{end}}{{range -1}}{{else}}b{{end}}{{range .absent}}{{else}}c{{end}}', 'abc'],
      ['{{$i := 0}}{{$e := 0}}{{range $i, $e = .list}}{{end}}{{$i}}{{$e}}', '2c'],
      ['{{range 2}}{{range 0}}{{else}}{{break}}{{end}}{{.}}{{end}}', '01'],
      ['{{range 2}}{{range 0}}{{else}}{{continue}}{{end}}{{.}}{{end}}', ''],
      ['{{range 9223372036854775807}}{{.}}{{break}}{{end}}', '0'],
    ],
    variables: [
      ['{{$x := 1}}{{if 1}}{{$x := 2}}{{$x}}{{end}}{{$x}}{{if 1}}{{$x = 3}}{{end}}{{$x}}', '213'],
      ['{{$x := 1}}{{$x := twice $x}}{{$x}}', '2'],
      [
        '{{$x := "outer"}}{{range 3}}{{and (eq . 1) ($x := "inner") | not}}:{{$x}} {{end}}',
        'true:outer false:inner true:outer ',
      ],
      ['{{$x := 1}}{{if 0}}{{$x := 2}}{{else}}{{$x}}{{end}}', '1'],
    ],
    templates: [
      ['{{define "a"}}{{.}}{{$}}{{end}}{{template "a" 1}}{{template "a"}}', '11<no value><no value>'],
      ['{{block "a" .web}}{{.Name}}{{end}}{{template "a" .web}}', 'webweb'],
      ['{{block "a" 1}} {{end}}{{define "a"}}full{{end}}{{define "a"}}{{end}}', 'full'],
      [
        '{{define "r"}}{{if .}}{{$x := index . 0}}{{template "r" slice . 1}}{{$x}}{{end}}{{end}}{{template "r" .list}}',
        'cba',
      ],
    ],
    pipelines: [
      ['{{"b" | join "-" "a" | printf "%q"}}', '"a-b"'],
      ['{{.web.Self.Address "h"}} {{"h" | (1 | and 0 | or .web).Address}}', 'h:80 h:80'],
      ['{{(index .servers "absent").Port}} {{index .weights "absent"}} {{.weights.absent}}', '0 0 <no value>'],
      ['{{.absent.deeper}} {{.nothing}} {{.none}} {{(.nothing).deeper}}', '<no value> <no value> <nil> <no value>'],
      ['{{count .absent}} {{twice 1e3}} {{twice 2+0i}} {{call .twice 4}}', '0 2000 4 8'],
      ['{{1 |}}', '1'],
    ],
    literals: [
      ['{{0x_fF}} {{0o17}} {{017}} {{0b11}} {{1_000}} {{-0}}', '255 15 15 3 1000 0'],
      ['{{9223372036854775807}} {{-9223372036854775808}}', '9223372036854775807 -9223372036854775808'],
      ['{{1.0}} {{1e6}} {{.5}} {{0x1.8p1}} {{08.5}} {{2i}} {{1e+2-3i}}', '1 1e+06 0.5 3 8.5 (0+2i) (100-3i)'],
      ['{{printf "%T %T" 0x1e -0x1e}}', 'int float64'],
      [String.raw`{{'a'}} {{'\n'}} {{'😀'}} {{'\xff'}} {{'\''}}`, '97 10 128512 255 39'],
      [String.raw`{{"\x41\101\u00e9\xc3\xa9\"}}"}}`, 'AAéé"}}'],
      ['{{`a\\n\r\nb`}}', 'a\\n\nb'],
    ],
    'built-in functions': [
      ['{{and 1 0 refuse}} {{or "" "a" refuse}} {{0 | and 1}} {{not .empty}}', '0 a 0 true'],
      [
        '{{eq 3 1 2 3}} {{ne "a" "b"}} {{eq .web .web}} {{eq .none nil}} {{eq .absent ""}}',
        'true true true true false',
      ],
      ['{{lt 1 2}} {{le 2.0 2.0}} {{gt "😀" "\uffee"}} {{ge (index "a" 0) 97}}', 'true true true true'],
      ['{{lt 9007199254740992 9007199254740993}}', 'true'],
      ['{{len "é😀"}} {{index "é" 1}} {{slice "aéb" 1 3}} {{len (slice "é" 1)}}', '6 169 é 1'],
      ['{{slice "é" 0 1}}{{slice "é" 1}} {{eq "é" (print (slice "é" 0 1) (slice "é" 1))}}', 'é true'],
      ['{{slice .list 1}} {{slice (slice .list 0 1) 0 2}}', '[b c] [a b]'],
      ['{{print 1 2 "a" 3 nil}}|{{println "a" "b"}}', '1 2a3 <nil>|a b\n'],
      ['{{.web}} {{.servers}}', '{web 80} map[web:{web 80}]'],
      ['{{html "<a&\'\\">" nil}}', '&lt;a&amp;&#39;&#34;&gt;&lt;no value&gt;'],
      ['{{js "<\'\\n é\\u2028="}}', String.raw`\u003C\'\u000A é\u2028\u003D`],
      ['{{urlquery "a b/é~*"}}', 'a+b%2F%C3%A9~%2A'],
    ],
  }),
)('%s', (_, cases) => {
  test.each(cases)('%j gives %j', (text, output) => expect(render(text)).toBe(output));
});

test.each([
  ['{{1', 'unclosed action'],
  ['{{/* a', 'unclosed comment'],
  ['{{/* a */ }}', 'a comment must end right before }}'],
  ['{{"a}}', 'unterminated string'],
  ['{{}}', 'missing value'],
  ['{{(1}}', 'expected )'],
  ['{{if 1}}', 'this if has no {{end}}'],
  ['{{end}}', 'this end belongs to no'],
  ['{{if 1}}{{else}}{{else}}{{end}}', 'unexpected else'],
  ['{{with 1}}{{else if 1}}{{end}}', 'unexpected if'],
  ['{{range 1}}{{else}}{{break}}{{end}}', 'break is allowed only in a range'],
  ['{{range 1}}{{block "a" 1}}{{continue}}{{end}}{{end}}', 'continue is allowed only in a range'],
  ['{{if 1}}{{define "a"}}{{end}}{{end}}', 'only at the top level'],
  ['{{define "a"}}1{{end}}{{define "a"}}2{{end}}', 'template "a" is defined twice'],
  ['{{if $x := 1}}{{end}}{{$x}}', 'undefined variable $x'],
  ['{{$x := 1}}{{define "a"}}{{$x}}{{end}}', 'undefined variable $x'],
  ['{{$x, $y := 1}}', 'too many variables'],
  ['{{$x=1}}', 'bad character "="'],
  ['{{absent}}', 'function "absent" not defined'],
  ['{{1 | 2}}', 'only a function or a method can follow |'],
  ['{{"a".b}}', 'a field cannot follow'],
  ['{{print(1)}}', 'right after an operand'],
  ...[
    '08',
    '1__0',
    '1_',
    '0x',
    '1e',
    '1e999',
    '0x1.8',
    '18446744073709551616',
    '1+2',
    "'ab'",
    '"\\q"',
    '"\\ud800"',
  ].map((literal) => [`{{${literal}}}`, 'is malformed or out of range']),
])('%j is refused when it is parsed', (text, message) => {
  expect(() => parse('t', text, FUNCTIONS)).toThrow(message);
});

test.each([
  ['{{.web.Absent}}', 'Server has no field or method Absent'],
  ['{{.none.Name}}', 'nil has no field Name'],
  ['{{.nothing.Name}}', 'nil has no field Name'],
  ['{{.web.Name 1}}', 'Server has no method Name'],
  ['{{.list 1}}', 'takes no arguments'],
  ['{{1 2}}', 'only a function or a method takes arguments'],
  ['{{nil}}', 'nil is not a command'],
  ['{{$x = 1}}', 'undefined variable $x'],
  ['{{9223372036854775808}}', 'overflows int'],
  ['{{twice}}', 'calling twice: wrong number of arguments: it takes 1, but got 0'],
  ['{{twice 1.5}}', 'calling twice: argument 1 must be of type int, but is float64'],
  ['{{.absent | join ""}}', 'calling join: argument 2 must be of type string, but is missing'],
  ['{{eq 1 1.0}}', 'cannot compare int with float64'],
  ['{{eq .list .list}}', 'cannot compare'],
  ['{{lt true false}}', 'cannot compare bool with bool'],
  ['{{len 1}}', 'int has no length'],
  ['{{index .list 3}}', 'index out of range: 3'],
  ['{{slice "abc" 2 1}}', 'invalid slice index: 2 > 1'],
  ['{{call 1}}', 'int is not a function'],
  ['{{.twice}}', 'a function cannot be printed'],
  ['{{range "a"}}{{end}}', 'range cannot iterate over string'],
  ['{{range $i, $e := 2}}{{end}}', 'only one variable'],
  ['{{template "absent"}}', 'no template is named "absent"'],
])('%j is refused only when it runs', (text, message) => {
  expect(render(`{{if false}}${text}{{end}}`)).toBe('');
  expect(() => render(text)).toThrow(message);
});

test('an error has the name of the file and the line of its cause', () => {
  const template = parse('a.tmpl', '{{/*\n*/ -}}\n{{define "d"}}{{print `\n`\n refuse}}{{end}}', FUNCTIONS);
  const fields = { template: 'a.tmpl', line: 5, message: 'a.tmpl:5: calling refuse: not today' };
  expect(() => template.execute('d', null)).toThrow(expect.objectContaining(fields));
  expect(() => template.execute('absent', null)).toThrow(TemplateError);
  expect(() => parse('a.tmpl', '\n{{range 1}}\n\n', {})).toThrow('a.tmpl:2: ');
});

test('a template lists what it defines and calls', () => {
  const text = '{{define "b"}}{{block "c" .}}{{end}}{{end}}{{define "a"}}{{template "d"}}{{end}}';
  expect(parse('t', text, {})).toMatchObject({ defined: ['b', 'c', 'a'], called: new Set(['c', 'd']) });
});

test('a function takes the place of a built-in one', () => {
  const functions = { and: func([], () => 'mine', 'any'), break: func([], () => '!') };
  expect(parse('t', '{{and 0 1}}{{break}}', functions).execute('t', null)).toBe('mine!');
});

test('bytes that are no UTF-8 are kept', () => {
  expect([...toBytes(render('{{"\\xff"}}{{slice "é" 1}}'))]).toEqual([0xff, 0xa9]);
});

test.each(['constructor', '__proto__', 'toString', 'length', 'entries', 'shape', 'call', 'value', 'globalThis'])(
  "the name %s reaches nothing of JavaScript's",
  (name) => {
    for (const owner of ['.web', '.none', '.list', '.ratio', '.twice', '.web.Name', '(1)']) {
      expect(() => render(`{{${owner}.${name}}}`)).toThrow('has no field');
    }
    expect(render(`{{.${name}}} {{index .weights "${name}"}}`)).toBe('<no value> 0');
    expect(render(`{{define "${name}"}}{{$${name} := 1}}{{$${name}}}{{end}}{{template "${name}"}}`)).toBe('1');
    for (const text of [`{{${name}}}`, `{{$${name}}}`, `{{template "${name}"}}`, `{{index .list "${name}"}}`]) {
      expect(() => render(text)).toThrow(TemplateError);
    }
  },
);
