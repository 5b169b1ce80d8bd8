import { setTimeout } from 'node:timers/promises';
import type { LocalClient } from '../../src/cli/connection/client.ts';
import { checkDeployment } from '../../src/cli/testing/check-deployment.ts';
import { getPage } from '../../src/cli/testing/check-http.ts';
import { checksOf } from '../../src/cli/testing/run-checks.ts';
import { messageOf } from '../../src/lib/host-error.ts';
import { timeLimit } from '../../src/lib/time-limit.ts';
import type { Ending, Outcome } from '../../src/protocol/control/control.ts';
import type { Step } from './expectations.ts';

const PAGE_SECONDS = 60;
const LONGEST_QUOTE = 100;
/** Warnings that leave the exit status of `up` alone, and mean that the result is not there. */
const UNFINISHED = / is still running after |^Output \S+ does not open/;

export interface Findings {
  problems: string[];
  remarks: string[];
}

export function describeFailure({ diagnosis: [first], status }: Outcome): string {
  if (!first) return `${status}.`;
  const { resource, cause, line, message, reason = '' } = first;
  // An explanation of a service's refusal presumes that its words are shown too.
  const refusal = /^Resource handler returned message: "(.*?)(?: \(Service: |" \(Request)/.exec(reason)?.[1];
  const said = refusal === undefined || refusal === message ? message : `"${refusal}" ${message}`;
  return `${resource ? `${resource}, ` : ''}${cause}${line ? ` at line ${line}` : ''}: ${said}`;
}

/** Whether a deployment went as the step expects or, where that says nothing, whether its URLs answer. */
export async function judge(client: LocalClient, step: Step, ending: Ending, stop: AbortSignal): Promise<Findings> {
  const { succeeded, leniencies } = ending;
  const outcome = { ...ending.outcome, ...ending.unmasked };
  const { boot } = client.server.options;
  const findings: Findings = { problems: [], remarks: leniencies.map(({ text }) => `Lenient: ${text}`) };
  const { problems, remarks } = findings;
  // Without guests, a bootstrap that should fail cannot.
  const surprise = checkDeployment(ending, boot || !succeeded ? step.failure : undefined);
  if (surprise) return { problems: [succeeded ? surprise.message : describeFailure(outcome)], remarks };
  if (!succeeded) remarks.unshift(describeFailure(outcome));

  for (const check of checksOf(client, boot ? step : { ...step, commands: [], http: [] }, outcome, stop)) {
    const problem = await check.run();
    if (problem) problems.push(`${check.name}: ${problem.message} ${quote(problem.detail ?? '')}`);
  }
  if (!succeeded || !boot) return findings;
  remarks.push(...outcome.warnings.filter((each) => each.endsWith(', and went on.')).slice(0, 1));
  const isChecked = (output: string): boolean => step.http.some((check) => check.output === output);
  problems.push(...outcome.warnings.filter((each) => UNFINISHED.test(each) && !isChecked(each.split(' ')[1] ?? '')));
  for (const [output, url] of Object.entries(outcome.urls).filter(([output]) => !isChecked(output))) {
    const { answers, text } = await openPage(new URL(url), new URL(outcome.outputs[output] ?? url).host, stop);
    (answers ? remarks : problems).push(`${output}: ${text}.`);
  }
  return findings;
}

async function openPage(url: URL, host: string, stop: AbortSignal): Promise<{ answers: boolean; text: string }> {
  const limit = timeLimit(PAGE_SECONDS, stop);
  let text = 'no answer';
  for (; !limit.aborted; await setTimeout(1000)) {
    try {
      const { status, body } = await getPage(url, host, limit);
      text = `${status} ${quote(body)}`;
      if (status < 400) return { answers: true, text };
    } catch (error) {
      if (!limit.aborted) text = messageOf(error);
    }
  }
  return { answers: false, text };
}

function quote(html: string): string {
  const words = html.slice(0, 20_000).replace(/<(style|script)\b.*?<\/\1>|<[^>]*>/gis, ' ');
  return `"${words.replace(/\s+/g, ' ').trim().slice(0, LONGEST_QUOTE)}"`;
}
