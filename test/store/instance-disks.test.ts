import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { migrate } from '../../src/store/migrations.ts';

const image = { reference: 'stand-in' };
const failed = (message) => ({ state: 'stopped', image, stateReason: { code: 'Server.InternalError', message } });

test.each([
  ['runs', { state: 'running', image }, 'made'],
  ['was stopped', { state: 'stopped', image, stateReason: { code: 'Client.UserInitiatedShutdown' } }, 'made'],
  ['lost its container', failed('Its container was removed, and its disk with it'), 'made'],
  ['never started', failed('Out of memory.'), undefined],
  ['is being launched', { state: 'pending', image }, undefined],
  ['is only a record', { state: 'running' }, undefined],
])('of an instance in format 1 that %s, the migration knows whether it has had a disk', (_, instance, disk) => {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'store.db');
  const database = new Database(file);
  migrate(database, file);
  database.exec('PRAGMA user_version = 1');
  database
    .prepare("INSERT INTO documents (collection, scope, key, body) VALUES ('ec2.instance', 'us-east-1', 'i-1', ?)")
    .run(JSON.stringify(instance));

  migrate(database, file);
  const { body } = database.prepare("SELECT body FROM documents WHERE key = 'i-1'").get();
  expect(JSON.parse(body)).toEqual({ ...instance, disk });
});

test('the migration knows that a file system has had a volume if a router served it', () => {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'store.db');
  const database = new Database(file);
  migrate(database, file);
  database.exec('PRAGMA user_version = 1');
  const put = database.prepare("INSERT INTO documents (collection, scope, key, body) VALUES (?, 'us-east-1', ?, ?)");
  put.run('ec2.router', 'vpc-1', '{}');
  for (const n of [1, 2])
    put.run('efs.mount-target', `fsmt-${n}`, JSON.stringify({ fileSystemId: `fs-${n}`, vpcId: `vpc-${n}` }));

  migrate(database, file);
  expect(database.prepare("SELECT key, body FROM documents WHERE collection = 'efs.volume'").all()).toEqual([
    { key: 'fs-1', body: '"made"' },
  ]);
});
