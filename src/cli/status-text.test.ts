import { expect, test } from 'vitest';
import { statusOf } from '../trace/status/model.ts';
import { statusLines } from './status-text.ts';

test('a thousand nodes and a thousand refusals fit a screen, and hide no other problem', () => {
  const many = (each) => Array.from({ length: 1000 }, (_, index) => each(index));
  const nodes = many((n) => ({ name: `node-${n}`, state: 'in-force' }));
  const concerns = [
    ...many((n) => ({ severity: 'problem', code: 'refused', subject: `Route a/r${n}`, message: 'no' })),
    { severity: 'problem', code: 'expired', subject: 'a certificate', message: 'it expired' },
  ];
  const routing = many((n) => ({ resource: `T/${n}`, state: n === 900 ? 'halted' : 'in-force', holds: '', nodes }));
  const lines = statusLines(statusOf('Cluster', [{ concerns, routing }]), (_, text) => text);
  expect(lines.length).toBeLessThan(24);
  expect(lines).toContain('✗ a certificate: it expired');
  expect(lines).toContain('  ✗ T/900  in force on node-0, node-1, node-2 and 997 more');
});
