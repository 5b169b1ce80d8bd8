import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { extract } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { scratchStackyard } from '../support/stackyard.ts';

test('a permission for a function that format 1 recorded is recorded too, and one for no function fails', async () => {
  const yard = scratchStackyard();
  onTestFinished(() => yard.dispose());
  mkdirSync(yard.home);
  await extract({ file: join(import.meta.dirname, 'released/format-1.tar.gz'), cwd: yard.home });
  const database = new Database(join(yard.home, 'store.db'));
  database.exec(`UPDATE documents SET body = json_set(body, '$.type', 'AWS::Lambda::Function', '$.physicalId', 'old')
    WHERE collection = 'resources' AND body ->> '$.logicalId' = 'Recorded'`);
  database.exec('PRAGMA journal_mode = DELETE');
  database.close();
  await yard.serve('--no-boot');

  const permit = (FunctionName) => {
    const Properties = { FunctionName, Action: 'lambda:InvokeFunction', Principal: 'sns.amazonaws.com' };
    return yard.up(
      yard.write(`${FunctionName}.json`, { Resources: { P: { Type: 'AWS::Lambda::Permission', Properties } } }),
    );
  };
  expect(await permit('old')).toMatchObject({
    code: 0,
    warnings: expect.arrayContaining([expect.stringContaining('only recorded')]),
  });
  expect(await permit('absent')).toMatchObject({ code: 1, stderr: expect.stringContaining('Function not found') });
});
