import { type BootstrapFacts, eventsOf, hasFinished, isInitIdle } from '../facts.ts';
import { isPlainData } from './ignored-user-data.ts';
import { asksFor, refusedMetadata } from './obstacles.ts';
import { describeLine, failedLines } from './script.ts';

const MOST_COMMANDS = 5;

/** Warnings about a bootstrap that passed, here and on AWS, and yet did not do all that it says. */
export function oversightsOf(facts: BootstrapFacts): string[] {
  const { events } = facts;
  const ended = hasFinished(facts) || eventsOf(events, 'signal').length > 0;
  return [
    ...failedLines(facts)
      .slice(0, MOST_COMMANDS)
      .map((line) => `The user data failed at ${describeLine(line)}, and went on.`),
    ...unreadMetadata(facts),
    ...(facts.signalledUnasked ? ['Its signal was refused, as on AWS, because no CreationPolicy waits for it.'] : []),
    ...(isPlainData(facts) ? ['Its user data is only data: with no #! or #cloud-config, nothing runs it.'] : []),
    ...(ended && isInitIdle(facts) ? ['Its Init has not run: nothing called cfn-init.'] : []),
  ];
}

/** A script that has the word for a token tries IMDSv2 as well, and got what it wanted that way. */
function unreadMetadata({ events, userData }: BootstrapFacts): string[] {
  const text = [userData, ...eventsOf(events, 'step').map(({ command }) => command)].join('\n');
  const refused = eventsOf(events, 'metadata-refused').find(({ path }) => asksFor(text, path));
  return refused && !text.includes('api/token') ? [refusedMetadata(refused).message] : [];
}
