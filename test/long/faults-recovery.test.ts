import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, faultWorld, PAUSE, page, SERVICE, signalling } from '../support/faults/world.ts';

let world, url, box;
beforeAll(async () => {
  world = await faultWorld();
  const Parameters = { Password: { Type: 'String', NoEcho: true, Default: 'correct-horse' } };
  // On one line, so that every excerpt has the default.
  const result = await world.up('web', JSON.stringify({ Parameters, ...signalling(SERVICE) }));
  expect(result, result.stderr).toMatchObject({ code: 0 });
  [url, box] = [result.urls.URL, await world.instance('web')];
});
afterAll(() => world.dispose());

/** The page has a line for each run of the user data. */
async function expectRebooted(since) {
  await eventually(async () => expect(await world.startOf(box.InstanceId)).not.toBe(since));
  await eventually(async () => expect(await page(url)).toBe('ran\n'));
  expect(await world.instance('web')).toMatchObject({
    State: { Name: 'running' },
    PublicIpAddress: box.PublicIpAddress,
  });
}

test('a guest that is killed before it signals fails up at once, with that as the cause', async () => {
  const deploying = world.up('cut', signalling(PAUSE));
  await world.engine.kill((await world.paused('cut')).InstanceId);
  expect(await deploying).toMatchObject({
    code: 1,
    status: 'ROLLBACK_COMPLETE',
    diagnosis: [{ resource: 'Box', cause: 'guest-interrupted', message: expect.stringContaining('killed') }],
  });
});

test('after the engine restarts, a guest is back with its services and its address, and runs no user data', async () => {
  const since = await world.startOf(box.InstanceId);
  await world.engine.goDown('stop');
  await world.engine.comeBack();
  await expectRebooted(since);
  expect(await world.why('web')).toMatchObject({ status: 'CREATE_COMPLETE', diagnosis: [] });
});

test('a container that is removed while the server is down leaves its instance stopped, and why says so', async () => {
  await world.withoutServer(() => world.engine.remove(box.InstanceId));
  await eventually(async () =>
    expect(await world.instance('web')).toMatchObject({
      State: { Name: 'stopped' },
      StateReason: { Code: 'Server.InternalError', Message: expect.stringContaining('removed') },
    }),
  );
  expect((await world.why('web')).diagnosis).toMatchObject([
    { resource: 'Box', cause: 'container-lost', excerpt: { text: expect.stringContaining('"Default":"****"') } },
  ]);
});
