/** How V8 is set for a router, which holds many objects for long and does little with each. */
import { setFlagsFromString } from 'node:v8';

export function tuneForStart(): void {
  // The space for new objects would grow to 32 MiB while the routes load, and stay so.
  setFlagsFromString('--semi-space-growth-factor=1');
  // Node 20 has no middle tier of compiler, and a third of a start would go into optimising code that then rests.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1500000');
}

/** Left to itself, V8 lets garbage grow to three times what is alive. During a start that saves time. */
export function tuneForServing(): void {
  setFlagsFromString('--heap-growing-percent=25');
  // This one makes it compact its pages, which endless changes would leave half empty.
  setFlagsFromString('--optimize-for-size');
}
