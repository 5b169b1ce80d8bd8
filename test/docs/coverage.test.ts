import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { coveragePage } from '../../scripts/docs/coverage.ts';
import { installedPath } from '../../src/protocol/installation.ts';

const page = readFileSync(installedPath('docs/coverage.md'), 'utf8');

test('the coverage page says what the registries do', async () => {
  expect(page, 'docs/coverage.md is stale: run `npm run docs`').toBe(await coveragePage());
});

test('it lists real types and the actions of each kind of API, and no recorded type', () => {
  for (const name of ['AWS::EC2::Instance', 'CreateChangeSet', 'DescribeInstances', 'PutObject', 'GetParameter']) {
    expect(page).toContain(`- \`${name}\`\n`);
  }
  expect(page).not.toContain('AWS::CloudFront::Distribution');
});
