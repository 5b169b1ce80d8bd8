import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { run } from '../../src/lib/run.ts';
import { firewallRules } from '../../src/router/firewall.ts';
import { Ruleset } from '../../src/router/ruleset.ts';
import { groupOf, guestPlan, networkPlan, tcp } from '../support/network-plans.ts';

/** A ruleset in a network namespace of its own. A rootless engine's belongs to a user namespace. */
async function rulesetIn(rootless: boolean) {
  const flags = ['--net', ...(rootless ? ['--map-root-user'] : [])];
  const holder = spawn('unshare', [...flags, 'sh', '-c', 'echo; exec cat']);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  const nft = ['nsenter', `--target=${holder.pid}`, '--net', ...(rootless ? ['--user'] : []), 'nft'];
  return {
    ruleset: new Ruleset((lines) => run([...nft, '-f', '-'], lines)),
    list: async () => (await run([...nft, 'list', 'ruleset'])).replace('stackyard_spare', 'stackyard'),
  };
}

function rulesFor(ports: number) {
  const plan = networkPlan('vpc', [
    guestPlan('a', '10.0.1.10', { publicAddress: '127.96.0.1' }),
    guestPlan('b', '10.0.2.10'),
  ]);
  groupOf(plan, 'a').ingress = Array.from({ length: ports }, (_, index) => tcp(index + 1, { cidr: '10.0.0.0/24' }));
  return firewallRules({ plan }).join('\n');
}

test('a rootless router gets the same rules as one of root, however many they are', async () => {
  const [ofRoot, rootless] = await Promise.all([rulesetIn(false), rulesetIn(true)]);
  for (const ports of [1, 1000, 900, 950, 2]) {
    await Promise.all([ofRoot, rootless].map(({ ruleset }) => ruleset.replace(rulesFor(ports))));
    const listing = await rootless.list();
    expect(listing).toMatch(new RegExp(`dport (>= )?${ports}\\b`));
    expect(listing).toBe(await ofRoot.list());
  }
});

test('a large ruleset that is refused leaves the last one in force', async () => {
  const { ruleset, list } = await rulesetIn(true);
  await ruleset.replace(rulesFor(1));
  const before = await list();
  await expect(ruleset.replace(`${rulesFor(1000)}\nchain last {\n  jump nowhere\n}`)).rejects.toThrow('nowhere');
  expect(await list()).toContain(before);
  await ruleset.replace(rulesFor(1));
  expect(await list()).toBe(before);
});
