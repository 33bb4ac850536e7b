import path from 'node:path';
import { ESLint, Linter } from 'eslint';
import { expect, test } from 'vitest';
import { ROOT } from './checkout.js';
import { importDirections } from './import-directions.js';

function complaints(file, code) {
  const config = {
    files: ['**/*.ts'],
    plugins: { fairlead: { rules: { directions: importDirections } } },
    rules: { 'fairlead/directions': 'error' },
  };
  return new Linter({ cwd: ROOT }).verify(code, config, path.join(ROOT, 'src', file)).map(({ message }) => message);
}

test.each([
  ['netlink/socket.ts', "import '../telemetry/log.ts'"],
  ['node/plan/routes.ts', "import { a } from '../../router/model.ts'"],
  ['router/model.ts', "export * from '../cli/exit.ts'"],
  ['router/model.ts', "export { a } from '../netlink/socket.ts'"],
  ['node/host.ts', "await import('../platform/queue.ts')"],
  ['operators/routing.ts', "import '../node/kernel/write.ts'"],
  ['unlisted/file.ts', "import '../api/ip.ts'"],
])('src/%s may not %s', (file, code) => {
  expect(complaints(file, code)).toEqual([expect.stringContaining('may import only from')]);
});

test.each([
  ['cli/main.ts', "import '../router/router.ts'"],
  ['node/plan/routes.ts', "import '../model.ts'; import '../../netlink/routes.ts'; import '../../api/ip.ts'"],
  ['operators/routing.ts', "import '../node/resolve/host.ts'; import '../router/settings.ts'"],
  ['netlink/libc.ts', "import 'koffi'; import 'node:os'"],
])('src/%s may %s', (file, code) => {
  expect(complaints(file, code)).toEqual([]);
});

test("the project's lint makes a wrong import an error", async () => {
  const { rules } = await new ESLint({ cwd: ROOT }).calculateConfigForFile('src/node/host.ts');
  expect(rules['fairlead/import-directions']).toEqual([2]);
});
