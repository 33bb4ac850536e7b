import { defineConfig } from 'vitest/config';

const expect = { poll: { timeout: 55_000, interval: 25 } };

/** Integration tests that CI has no time for. They wait out real outages, or the end-to-end suite takes their main path. */
const SLOW = [
  'test/cluster/{agent-inspection,status,uplinks,waves-outages}.test.ts',
  'test/kube/{client,informer,leader}.test.ts',
  'test/platform/{cni,delivery,registry-modes,replicas,self-update,slips}.test.ts',
];

export default defineConfig({
  test: {
    // A test on a host also keeps Fairlead, HAProxy or a guest busy.
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['src/**/*.test.ts', 'scripts/**/*.test.js'], testTimeout: 120_000 } },
      {
        test: {
          name: 'integration',
          include: ['test/**/*.test.ts'],
          exclude: ['test/long/**', 'test/e2e/**', ...SLOW],
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect,
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/*.test.ts'],
          // Each step builds on the last.
          bail: 1,
          testTimeout: 600_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 180_000, interval: 500 } },
        },
      },
      {
        test: {
          name: 'long',
          include: [
            'test/long/**/*.test.ts',
            ...SLOW,
            'test/router/{balance,certificates,matching,reencrypt,terminations}.test.ts',
          ],
          env: { WITH_TEMPLATES: 'true' },
          fileParallelism: false,
          testTimeout: 1_800_000,
          hookTimeout: 180_000,
          expect,
        },
      },
    ],
  },
});
