import { defineConfig } from 'vitest/config';

const expect = { poll: { timeout: 55_000, interval: 25 } };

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
          exclude: ['test/long/**'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect,
        },
      },
      {
        test: {
          name: 'long',
          include: ['test/long/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 1_800_000,
          hookTimeout: 180_000,
          expect,
        },
      },
    ],
  },
});
