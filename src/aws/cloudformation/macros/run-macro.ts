import { randomUUID } from 'node:crypto';
import type { StackIdentity } from '../../../engine/state/records.ts';
import { isOwnLimit } from '../../../lib/api-error.ts';
import type { Json } from '../../../lib/json.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import { fail } from '../../../template/diagnostic.ts';
import { SERVERLESS } from '../../../template/expand/serverless.ts';
import { didYouMean } from '../../../template/suggest.ts';
import { AWS_TRANSFORMS, type MacroCall } from '../../../template/transforms.ts';
import { textOf } from '../../../template/values.ts';
import type { Invocation } from '../../lambda/model.ts';
import type { Services } from '../../services.ts';
import { translateServerless } from './serverless.ts';

/** Invokes a macro's function, and gives the fragment that it returns. */
export async function runMacro(services: Services, stack: StackIdentity, call: MacroCall): Promise<Json> {
  const { lambda, macros, context, redactor } = services;
  const { name, path, ...request } = call;
  const { region } = stack;
  const { accountId } = context;
  const mask = redactor.maskerFor(stack.id);
  if (name === SERVERLESS) return translateServerless(call, { region, accountId }, mask);

  const transformId = name.startsWith(`${accountId}::`) ? name : `${accountId}::${name}`;
  const refuse: (reason: string, explanation: string) => never = (reason, explanation) =>
    fail('transform', path, mask(reason), mask(explanation));
  const cannotRun: (why: string) => never = (why) =>
    fail('unsupported-transform', path, `Stackyard cannot run the macro ${name}.`, why);

  const macro = macros.get(region, transformId.slice(accountId.length + 2));
  if (!macro) {
    const known = [...macros.list(region).map(({ Name }) => Name), ...AWS_TRANSFORMS];
    refuse(
      `No transform named ${transformId} found.`,
      `No stack in ${region} has registered this macro. Deploy the one that does first.${didYouMean(name, known)}`,
    );
  }
  const target = lambda.functions.find(region, macro.FunctionName);
  if (!target) {
    refuse(`Transform ${transformId} failed with: Function not found: ${macro.FunctionName}`, 'Its function is gone.');
  }
  const limit = lambda.whyNotRun(target);
  if (limit) cannotRun(limit);

  const requestId = randomUUID();
  const { invocation, payload } = await lambda.invoke({
    region,
    functionName: target.arn,
    payload: JSON.stringify({ accountId, region, transformId, requestId, ...request }),
    origin: { stackId: stack.id },
  });
  const response = invocation.outcome?.kind === 'returned' ? parseJsonObject(payload) : undefined;
  const status = textOf(response?.status);
  if (status?.toLowerCase() === 'success' && response?.requestId === requestId && response.fragment !== undefined) {
    return response.fragment;
  }

  const ours = limitMetBy(invocation);
  if (ours) cannotRun(ours);
  if (status === undefined || status.toLowerCase() === 'success') {
    refuse(`Received malformed response from transform ${transformId}`, describeMalformed(invocation));
  }
  const message = textOf(response?.errorMessage);
  if (message) refuse(`Transform ${transformId} failed with: ${message}`, `The macro ${name} said: ${message}`);
  refuse(`Transform ${transformId} failed without an error message.`, `The macro ${name} gave the status ${status}.`);
}

function limitMetBy({ outcome, obstacles }: Invocation): string | undefined {
  if (outcome?.kind === 'not-run') return outcome.reason;
  if (outcome?.kind === 'interrupted') return 'Its function was interrupted.';
  const last = obstacles.at(-1);
  if (last?.kind === 'blocked') return last.reason ?? `The egress mode kept its function from ${last.host}.`;
  return last && isOwnLimit(last.message) ? last.message : undefined;
}

function describeMalformed({ outcome }: Invocation): string {
  if (outcome?.kind === 'timed-out') return `Its function timed out after ${outcome.seconds} seconds.`;
  if (outcome?.kind === 'refused') return `Its function could not be invoked: ${outcome.message}`;
  if (outcome?.kind !== 'failed') return "A macro must return the event's requestId, a status and a fragment.";
  const { errorType, errorMessage, trace } = outcome.error;
  return [`Its function failed with ${errorType}: ${errorMessage}`, ...trace.map((line) => line.trimEnd())].join('\n');
}
