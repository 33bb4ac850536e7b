// How the quickstart looks on the screen.
import { styleText } from 'node:util';

const coloured = process.stdout.isTTY && process.stdout.hasColors();
export const paint = (style, text) => (coloured ? styleText(style, text) : text);

export function heading(text) {
  console.log(`\n${paint('bold', text)}`);
}

export function print(text, style) {
  for (const line of text.trimEnd() ? text.trimEnd().split('\n') : []) {
    console.log(line && `   ${style ? paint(style, line) : line}`);
  }
}

export function prompt(command) {
  print(`$ ${command}`, 'cyan');
}

/** Says `claim` if it holds. Otherwise the quickstart ends as failed. */
export function check(holds, claim) {
  if (!holds) throw new Error(`Expected, but not so: ${claim}`);
  print(`✓ ${claim}`, 'green');
}
