import { Readable } from 'node:stream';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { connectRuntime } from '../../../src/compute/docker/connect.ts';
import { readFrames } from '../../../src/compute/docker/frames.ts';

afterEach(() => vi.unstubAllEnvs());

test('a DOCKER_HOST that does not answer is named, with the cure', async () => {
  vi.stubEnv('DOCKER_HOST', 'unix:///nonexistent/docker.sock');
  await expect(connectRuntime({ runFolder: '', log() {} })).rejects.toMatchObject({
    message: expect.stringContaining('unix:///nonexistent/docker.sock (DOCKER_HOST) does not answer'),
    cure: 'Start it, or point DOCKER_HOST at one that runs.',
  });
});

test('output is split into its two streams however it is cut up on the way', async () => {
  const frames = fc.array(fc.tuple(fc.constantFrom('stdout', 'stderr'), fc.string()));
  await fc.assert(
    fc.asyncProperty(frames, fc.integer({ min: 1, max: 40 }), async (written, size) => {
      const expected = { stdout: '', stderr: '' };
      const bytes = written.flatMap(([stream, data]) => {
        expected[stream] += data;
        return [stream === 'stdout' ? 1 : 2, 0, 0, 0, 0, 0, 0, data.length, ...Buffer.from(data)];
      });
      const chunks = [];
      while (bytes.length > 0) chunks.push(Buffer.from(bytes.splice(0, size)));
      const read = { stdout: '', stderr: '' };
      for await (const { stream, data } of readFrames(Readable.from(chunks))) read[stream] += data;
      expect(read).toEqual(expected);
    }),
  );
});
