import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { balancer, fixed, listener, network } from '../aws/load-balancing/templates.ts';
import { scratchStackyard } from '../support/stackyard.ts';

test('a document and a certificate that format 1 recorded are still found', async () => {
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  mkdirSync(yard.home);
  await extract({ file: join(import.meta.dirname, 'released/format-1.tar.gz'), cwd: yard.home });
  const CertificateArn = 'arn:aws:acm:us-east-1:123456789012:certificate/old';
  const database = new Database(join(yard.home, 'store.db'));
  const copy = (name, type, id) =>
    database.exec(`INSERT INTO documents (collection, scope, key, body)
    SELECT collection, scope, '${name}', json_set(body, '$.type', '${type}', '$.physicalId', '${id}', '$.logicalId', '${name}')
    FROM documents WHERE collection = 'resources' AND body ->> '$.logicalId' = 'Recorded'`);
  copy('Document', 'AWS::SSM::Document', 'old');
  copy('Certificate', 'AWS::CertificateManager::Certificate', CertificateArn);
  database.exec('PRAGMA journal_mode = DELETE');
  database.close();
  await yard.serve('--no-boot');

  const Resources = {
    ...network(),
    Web: balancer(),
    Https: listener('Web', 443, fixed(''), { Protocol: 'HTTPS', Certificates: [{ CertificateArn }] }),
    Setup: { Type: 'AWS::SSM::Association', Properties: { Name: 'old', Targets: [{ Key: 'tag-key', Values: ['a'] }] } },
  };
  const { code, stderr, warnings } = await yard.up(yard.write('user.json', { Resources }));
  expect(code, stderr).toBe(0);
  expect(warnings.join()).toContain('Stackyard does not run the document old');
});
