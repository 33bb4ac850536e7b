import { expect, test } from 'vitest';
import { route, service } from '../../test/router/manifests.ts';
import { createLogger } from '../telemetry/log.ts';
import { reportTransitions } from './report.ts';
import { DEFAULT_SETTINGS } from './settings.ts';
import { RouteTable } from './table.ts';

function reporter() {
  const table = new RouteTable(DEFAULT_SETTINGS);
  return (objects: object[]) => {
    const lines: string[] = [];
    table.replaceAll([...service('web', { address: '10.0.0.1', port: 80 }), ...objects]);
    const write = (line: string) => lines.push(JSON.parse(line).msg);
    reportTransitions(table.settle().transitions, createLogger({ level: 'info', format: 'json', write }));
    return lines;
  };
}

test('each route is reported when its fate changes, and only then', () => {
  const report = reporter();
  const [a, b] = [route('a', 'app.test', 'web'), route('b', 'app.test', 'web')];
  expect(report([a, b])).toEqual([
    'Route default/a is admitted for app.test/, with 1 endpoint',
    'Route default/b is refused (HostAlreadyClaimed): Route default/a is older, and has the same path on app.test',
  ]);
  expect(report([route('c', 'c.test', 'web'), a, b])).toHaveLength(1);
  expect(report([route('c', 'c.test', 'web'), b])).toEqual([
    'Route default/b is admitted for app.test/, with 1 endpoint',
    'Route default/a is removed',
  ]);
});

test('many routes at once are summarised', () => {
  const lines = reporter()(Array.from({ length: 500 }, (_, i) => route(`r${i}`, `r${i}.test`, 'web')));
  expect(lines.slice(10)).toEqual(['490 more routes are admitted; the debug level lists each']);
});
