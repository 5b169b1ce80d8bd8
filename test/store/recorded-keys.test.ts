import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import Database from 'libsql';
import { extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { scratchStackyard } from '../support/stackyard.ts';

test('keys that format 1 recorded, or only named, are still found', async () => {
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  mkdirSync(yard.home);
  await extract({ file: join(import.meta.dirname, 'released/format-1.tar.gz'), cwd: yard.home });
  const database = new Database(join(yard.home, 'store.db'));
  database.exec(`UPDATE documents SET body = json_set(body, '$.type', 'AWS::KMS::Key', '$.physicalId', 'old')
    WHERE collection = 'resources' AND body ->> '$.logicalId' = 'Recorded';
    UPDATE documents SET body = json_set(body, '$.kmsKeyId', 'alias/named') WHERE collection = 'secrets.secrets'`);
  database.exec('PRAGMA journal_mode = DELETE');
  database.close();
  await yard.serve('--no-boot');

  const secrets = new SecretsManager(yard.settings());
  const [{ ARN, KmsKeyId }] = (await secrets.listSecrets({})).SecretList;
  expect(KmsKeyId).toBe('alias/named');
  expect((await secrets.getSecretValue({ SecretId: ARN })).SecretString).toBeTruthy();
  const Alias = { Type: 'AWS::KMS::Alias', Properties: { AliasName: 'alias/new', TargetKeyId: 'old' } };
  expect(await yard.up(yard.write('alias.json', { Resources: { Alias } }))).toMatchObject({ code: 0 });
});
