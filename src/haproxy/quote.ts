/** Text as one word of a configuration file. Between single quotes HAProxy expands nothing. */
export function quoted(text: string): string {
  if (/[\0\r\n]/.test(text)) throw new Error("HAProxy's configuration cannot hold a line break in a word");
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
