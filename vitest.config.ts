import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { SlowestFirst } from './test/support/order.ts';

// Time limits only end a test that hangs, so they are far longer than a busy machine needs.
const expect = { poll: { timeout: 60_000 } };
// A first run builds the images inside a test.
const withGuests = { testTimeout: 600_000, hookTimeout: 600_000, expect };
const emulated = { testTimeout: 3_600_000, hookTimeout: 3_600_000, expect: { poll: { timeout: 600_000 } } };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/boot/**', 'test/long/**', 'test/install/**', 'test/machines/**'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect,
          // These tests download nothing, and reading a bundle of certificates doubles the start of each command.
          env: { NODE_EXTRA_CA_CERTS: '' },
        },
      },
      { test: { name: 'boot', include: ['test/boot/**/*.test.ts'], ...withGuests } },
      { test: { name: 'long', include: ['test/long/**/*.test.ts', 'examples/vitest/*.test.ts'], ...withGuests } },
      { test: { name: 'machines', include: ['test/machines/**/*.test.ts'], ...emulated } },
      { test: { name: 'install', include: ['test/install/**/*.test.ts'], ...withGuests } },
    ],
    // Tests spend part of their time waiting, so one more worker than there are cores keeps the cores busy.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    sequence: { sequencer: SlowestFirst },
    env: {
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
      AWS_EC2_METADATA_DISABLED: 'true',
      STACKYARD_EGRESS: 'packages',
      STACKYARD_KVM: 'off',
      STACKYARD_URL: '',
    },
  },
});
