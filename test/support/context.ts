import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Store } from '../../src/store/store.ts';

/** A service context on a store that is not kept. Call `dispose` when done. */
export function scratchContext() {
  const dataFolder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  const store = new Store(':memory:');
  return {
    store,
    dataFolder,
    accountId: '123456789012',
    rootKey: { accessKeyId: 'AKIATESTROOTKEY00000', secretAccessKey: 'test-root-secret' },
    secret: 'test-home-secret',
    log: () => {},
    dispose: async () => {
      await store.close();
      // A guest that is still terminating may be saving its logs.
      await rm(dataFolder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
