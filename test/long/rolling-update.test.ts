import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installedPath } from '../../src/protocol/installation.ts';
import { groupStack } from '../support/group-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

const EXAMPLE = installedPath('examples/rolling-update.yaml');

let yard;
beforeAll(async () => {
  yard = await startStackyard('--time-scale=5');
});
afterAll(() => yard.dispose());

/** Gives the outcome of `work`, and each answer that the URL gave meanwhile. */
async function underRequests(url, work) {
  const answers = new Set();
  const over = new AbortController();
  const client = async () => {
    while (!over.signal.aborted) {
      answers.add(await fetch(url).then(async (reply) => `${reply.status} ${(await reply.text()).trim()}`, String));
      await sleep(20);
    }
  };
  const clients = [client(), client()];
  const outcome = await work().finally(() => over.abort());
  await Promise.all(clients);
  return { outcome, answers };
}

test('three servers are replaced without a failed request, and a bad update rolls back without one', async () => {
  const first = await yard.up(EXAMPLE);
  expect(first, first.stderr).toMatchObject({ code: 0 });
  const stack = groupStack(yard, 'rolling-update', 'Servers');
  const { ids: old } = await stack.steady(3);

  const good = await underRequests(first.urls.URL, () => yard.up(EXAMPLE, '-p', 'Release=2'));
  expect(good.outcome, good.outcome.stderr).toMatchObject({ code: 0, status: 'UPDATE_COMPLETE' });
  const { ids } = await stack.steady(3, old);
  const pages = (release, servers) => servers.map((id) => `200 Release ${release} on ${id}`);
  expect(good.answers).toEqual(new Set([...pages(1, old), ...pages(2, ids)]));

  const bad = await underRequests(first.urls.URL, () => yard.up(EXAMPLE, '-p', 'Release=3', '-p', 'KeepAlive=Maybe'));
  expect(bad.outcome).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    diagnosis: [{ resource: 'Servers', message: expect.stringContaining('systemctl enable --now httpd') }],
  });
  expect(bad.answers).toEqual(new Set(pages(2, ids)));
  expect((await stack.steady(3)).ids).toEqual(ids);
});
