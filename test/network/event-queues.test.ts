import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { EventQueues } from '../../src/router/event-queues.ts';

function withAbsentServer() {
  const server = { present: false, heard: [] };
  const events = new EventQueues(async ({ instanceId, body }) => {
    if (server.present) server.heard.push(`${instanceId} ${(await text(body)).trim()}`);
    return { status: server.present ? 204 : 503 };
  });
  const post = (instanceId, body) => events.accept(instanceId, Readable.from([Buffer.from(body)]));
  return { server, events, post };
}

test('events wait for the server, and come before later ones', async () => {
  const { server, post } = withAbsentServer();
  expect(await post('a', 'first')).toEqual({ status: 204 });
  server.present = true;
  await post('a', 'second');
  expect(server.heard).toEqual(['a first', 'a second']);
});

test("a flood keeps its beginning and its end, and spares another guest's events", async () => {
  const { server, events, post } = withAbsentServer();
  await post('quiet', 'only');
  for (let count = 0; count < 50; count++) await post('loud', String(count).padEnd(2 ** 19));
  expect(await post('loud', ' '.repeat(2 ** 20 + 1))).toMatchObject({ status: 413 });
  server.present = true;
  events.deliverAll();
  await expect
    .poll(() => server.heard.map(String).toSorted())
    .toEqual(['loud 0', 'loud 1', 'loud 48', 'loud 49', 'quiet only']);
});
