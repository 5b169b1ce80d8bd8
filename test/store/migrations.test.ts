import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { handlerFor } from '../../src/aws/resource-types.ts';
import { RetainedStore } from '../../src/engine/state/retained-store.ts';
import { Store } from '../../src/store/store.ts';

/** Opens the released home's store, after a statement has changed it. */
async function migrated(statement) {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await extract({ file: join(import.meta.dirname, 'released/format-1.tar.gz'), cwd: folder });
  const file = join(folder, 'store.db');
  const database = new Database(file);
  database.exec(statement);
  database.exec('PRAGMA journal_mode = DELETE');
  database.close();

  return new Store(file);
}

test('what stacks retained in format 1 is recorded', async () => {
  const store = await migrated(`UPDATE documents SET body = json_set(body, '$.status', 'DELETE_SKIPPED')
    WHERE collection = 'stack-events' AND body ->> '$.type' = 'AWS::S3::Bucket' AND body ->> '$.physicalId' = 'kept'`);
  expect(new RetainedStore(store).all()).toMatchObject([
    { type: 'AWS::S3::Bucket', physicalId: 'kept', region: 'us-east-1', stackName: 'account', logicalId: 'Bucket' },
  ]);
  await store.close();
});

test('a resource that format 1 only recorded stays so, although its type is now real', async () => {
  const store = await migrated(`UPDATE documents SET body = json_set(body, '$.type', 'AWS::EC2::Volume')
    WHERE collection = 'resources' AND key = 'Recorded'`);
  const kept = store
    .collection('resources')
    .all()
    .filter(({ recorded }) => recorded);
  expect(kept).toMatchObject([{ logicalId: 'Recorded', type: 'AWS::EC2::Volume' }]);
  expect(handlerFor(kept[0].type, { boot: true }, kept[0].recorded).recorded).toBe(true);
  expect(handlerFor(kept[0].type, { boot: true }).recorded).toBeUndefined();
  await store.close();
});
