import { expect, test } from 'vitest';
import { blocksOf, follow, PAGES } from '../support/manual.ts';

/** By how they begin, the shell blocks that cannot be followed here. Any other is, so a new one is too. */
const NOT_FOLLOWED = [
  // They run the tests, or have tests of their own that give them a machine, a network or a client.
  'npm ',
  '# On the server',
  'cd examples/cdk-app',
  'stackyard up examples/managed-fleet/',
  // They belong in an instance.
  'cfn-',
  'mkdir -p /opt/aws',
  // They would change the engine's images under the other tests.
  'export STACKYARD_EGRESS=packages STACKYARD_CACHE=',
  // They wait for a person, or need a value of the reader's.
  'stackyard check web.yaml ',
  'curl -X PUT',
];

const followed = (page) =>
  blocksOf(page).filter(
    ({ language, text }) => language === 'sh' && !NOT_FOLLOWED.some((start) => text.startsWith(start)),
  );

function prepare(yard) {
  for (const file of ['build/index.html', 'build/app.tar.gz', 'repo/index.html']) yard.write(file, 'built');
  yard.env.BROWSER = 'true';
}

test.each(PAGES.filter((page) => page !== 'docs/tutorial.md' && followed(page).length > 0))(
  'the commands of %s work as they are written',
  async (page) => {
    expect(await follow(followed(page), prepare)).toHaveLength(followed(page).length + 1);
  },
);

test('each exception is still needed', () => {
  const texts = PAGES.flatMap(blocksOf).map(({ text }) => text);
  expect(NOT_FOLLOWED.filter((start) => !texts.some((text) => text.startsWith(start)))).toEqual([]);
});
