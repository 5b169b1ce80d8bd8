import { test } from 'vitest';
import { KillStory, seeds } from '../support/kill/story.ts';
import { useStacks } from '../support/stacks.ts';

const flags = ['--no-boot'];
const aws = useStacks(flags);

test.each(seeds('1'))('every operation survives the kills of seed %i', { timeout: 600_000 }, async (seed) => {
  const story = new KillStory(aws, seed, { flags, pace: { deploy: 250, remove: 100 } });
  await story.life();
  await story.failedCreate();
});

test.each(seeds('1'))('rolling updates survive the kills of seed %i', { timeout: 600_000 }, async (seed) => {
  await new KillStory(aws, seed, { flags, pace: { deploy: 60, remove: 30 } }).rollingUpdates();
});
