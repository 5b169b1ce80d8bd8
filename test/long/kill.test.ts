import { test } from 'vitest';
import { storyWithGuests } from '../support/kill/guests.ts';
import { seeds } from '../support/kill/story.ts';
import { useStacks } from '../support/stacks.ts';

const aws = useStacks([]);

test.each(seeds('1'))('guests and their stack survive the kills of seed %i', async (seed) => {
  const story = await storyWithGuests(aws, seed);
  await story.life();
  await story.failedCreate();
});

test.each(seeds('1'))('the guests of rolling updates survive the kills of seed %i', async (seed) => {
  await (await storyWithGuests(aws, seed)).rollingUpdates();
});
