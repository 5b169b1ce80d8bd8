// Eight cases whose guests mostly wait, four at a time, against the same cases in turn.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { IMAGE } from './support/guest-stacks.mjs';
import { scaled, timed } from './support/measure.mjs';
import { scratchHome } from './support/server.mjs';

const CASES = 8;
const WAIT_SECONDS = scaled(20);

const SCRIPT =
  '#!/bin/bash\nsleep ${Seconds}\ncfn-signal --stack ${AWS::StackName} --resource Box --region ${AWS::Region}';
const TEMPLATE = JSON.stringify({
  Parameters: { Seconds: { Type: 'Number', Default: 0 }, Case: { Type: 'Number', Default: 0 } },
  Resources: {
    Box: {
      Type: 'AWS::EC2::Instance',
      CreationPolicy: { ResourceSignal: { Timeout: 'PT10M' } },
      Properties: { ImageId: IMAGE, UserData: { 'Fn::Base64': { 'Fn::Sub': SCRIPT } } },
    },
  },
});

export default async function benchJobs() {
  const home = scratchHome();
  const file = join(home.folder, 'wait.json');
  async function test(jobs, count) {
    const printed = await home.cli(
      'test',
      file,
      '--json',
      '--jobs',
      String(jobs),
      '--output',
      join(home.folder, 'results'),
    );
    assert.equal(JSON.parse(printed).cases.filter(({ passed }) => passed).length, count);
  }
  try {
    writeFileSync(file, TEMPLATE);
    // This builds the images, if they are missing.
    await test(1, 1);
    const matrix = { parameters: { Case: Array.from({ length: CASES }, (_, index) => index) } };
    writeFileSync(
      join(home.folder, 'wait.test.yaml'),
      JSON.stringify({ parameters: { Seconds: WAIT_SECONDS }, matrix }),
    );
    const ours = (await timed(() => test(4, CASES))) / 1000;
    const baseline = (await timed(() => test(1, CASES))) / 1000;
    const name = `Eight cases whose guests wait ${WAIT_SECONDS} s, with --jobs 4, against in turn`;
    return [{ name, ours, baseline, unit: 's', target: 0.35 }];
  } finally {
    await home.dispose();
  }
}
