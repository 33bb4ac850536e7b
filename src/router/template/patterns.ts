/** Templates' patterns. They are RE2, so no annotation can make one take long. */
import { RE2JS } from 're2js';

const MAX_PATTERNS = 1000;
const MAX_ANSWERS = 1000;
const MAX_REMEMBERED_LENGTH = 256;

function compile(pattern: string): (text: string) => boolean {
  try {
    const compiled = RE2JS.compile(String.raw`\A(?:${pattern})\z`);
    return (text) => compiled.matcher(text).find();
  } catch {
    return () => false;
  }
}

/** Gives a function that tells whether a pattern matches all of a text. An invalid one never does. */
export function patternMatcher(): (pattern: string, text: string) => boolean {
  // A template asks the same of most routes.
  const known = new Map<string, { readonly test: (text: string) => boolean; readonly answers: Map<string, boolean> }>();
  return (pattern, text) => {
    let entry = known.get(pattern);
    if (!entry) {
      if (known.size >= MAX_PATTERNS) known.clear();
      known.set(pattern, (entry = { test: compile(pattern), answers: new Map() }));
    }
    const { test, answers } = entry;
    let answer = answers.get(text);
    if (answer === undefined) {
      answer = test(text);
      if (answers.size >= MAX_ANSWERS) answers.clear();
      if (text.length <= MAX_REMEMBERED_LENGTH) answers.set(text, answer);
    }
    return answer;
  };
}
