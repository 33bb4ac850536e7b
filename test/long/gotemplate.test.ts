// GOTEMPLATE_SEEDS=100-200 runs other seeds.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildGo } from '../../scripts/setup/go.js';
import { parse, TemplateError, toBytes, type Value } from '../../src/gotemplate/index.ts';
import { FUNCTIONS, randomData, tagged } from './gotemplate/data.ts';
import { Random } from './gotemplate/random.ts';
import { mutated, randomLiteral, randomPrintf, randomSoup, randomTemplate } from './gotemplate/templates.ts';

const [FIRST_SEED, LAST_SEED] = (process.env.GOTEMPLATE_SEEDS ?? '1-10').split('-').map(Number);
const CASES_A_SEED = 4000;

interface Outcome {
  refused?: 'parse' | 'execute';
  error?: string;
  /** A character for each byte. */
  output?: string;
}

const folder = mkdtempSync(path.join(tmpdir(), 'fairlead-gotemplate-'));
const witness = path.join(folder, 'witness');
beforeAll(() => buildGo(path.join(import.meta.dirname, 'gotemplate/witness.go'), witness));
afterAll(() => rmSync(folder, { recursive: true }));

function runOurs(text: string, data: Value): Outcome {
  let refused: Outcome['refused'] = 'parse';
  try {
    const template = parse('main', text, FUNCTIONS);
    refused = 'execute';
    return { output: toBytes(template.execute('main', data)).toString('latin1') };
  } catch (error) {
    if (error instanceof TemplateError) return { refused, error: error.message };
    throw new Error(`${JSON.stringify(text)} did not fail cleanly`, { cause: error });
  }
}

function runGo(cases: { text: string; data: Value }[]): Outcome[] {
  const input = cases.map(({ text, data }) => JSON.stringify({ text, data: tagged(data) })).join('\n');
  const lines = execFileSync(witness, { input, encoding: 'utf8', maxBuffer: 2 ** 29, timeout: 120_000 });
  return lines
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map((outcome) => (outcome.refused ? outcome : { output: atob(outcome.output ?? '') }));
}

/** Go would go on for hours, or print an address. */
const hasNoAnswer = ({ error = '', output = '' }: Outcome) =>
  /rounds of range|levels deep|longer than|function cannot be printed/.test(error) || /%!p\((\[\]|map)/.test(output);

/** Go's `slice` refuses an integer that comes straight out of an `any`. Ours takes it. */
const differsOnPurpose = ({ error = '' }: Outcome) => /calling slice: cannot index .* with type interface/.test(error);

test.each([
  { kind: 'templates', write: randomTemplate, runs: 0.5 },
  { kind: 'mutated templates', write: (random: Random) => mutated(random, randomTemplate(random)), runs: 0.1 },
  { kind: 'actions of any tokens', write: randomSoup, runs: 0.01 },
  { kind: 'literals', write: randomLiteral, runs: 0.3, large: true },
  { kind: 'printf formats', write: randomPrintf, runs: 0.99, large: true },
])('random $kind give the same bytes as in Go, or the same refusal', ({ write, runs, large = false }) => {
  for (let seed = FIRST_SEED; seed <= LAST_SEED; seed++) {
    const random = new Random(seed);
    const cases = Array.from({ length: CASES_A_SEED }, () => ({ text: write(random), data: randomData(random, large) }))
      .map((each) => ({ ...each, ours: runOurs(each.text, each.data) }))
      .filter(({ ours }) => !hasNoAnswer(ours));
    const compared = runGo(cases)
      .map((go, index) => ({ seed, text: cases[index].text, ours: cases[index].ours, go }))
      .filter(({ go }) => !differsOnPurpose(go));
    const differences = compared.filter(({ ours, go }) => ours.refused !== go.refused || ours.output !== go.output);

    expect(differences.toSorted((a, b) => a.text.length - b.text.length).slice(0, 5)).toEqual([]);
    expect(compared.length / CASES_A_SEED).toBeGreaterThan(0.98);
    expect(compared.filter(({ go }) => !go.refused).length / CASES_A_SEED).toBeGreaterThan(runs);
  }
});
