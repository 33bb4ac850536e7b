/** Ends a script, with a reason that a person can act on. */
export function fail(reason) {
  console.error(`\n${reason}`);
  process.exit(1);
}
