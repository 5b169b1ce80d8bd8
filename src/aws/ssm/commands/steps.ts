import { type DocumentStep, parseContent, RUN_SHELL_SCRIPT, scriptOf } from '../../../bootstrap/documents.ts';
import { ApiError, withExplanation } from '../../../lib/api-error.ts';
import { listOf } from '../../../lib/json.ts';
import { textOf } from '../../../template/values.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { slownessOf } from '../../ec2/guest-kind.ts';
import type { Services } from '../../services.ts';
import { documentArn, getRunnable } from './documents.ts';
import { downloadLimitOf, downloadScript, failure } from './downloads.ts';
import { runGuestStep } from './guest.ts';
import { denialTo } from './instance-role.ts';
import { hasEnded, hasFailed, type Status, type StepRun } from './model.ts';
import { type BoundDocument, bindDocument } from './parameters.ts';

// This file runs a document's steps on an instance, in the agent's order and with its rules for going on.

const DEFAULT_TIMEOUT_SECONDS = 3600;
const MAX_TIMEOUT_SECONDS = 172_800;
const DEEPEST_DOCUMENT = 3;
/** With these statuses a script ends its document. */
const EXITS: Record<number, Status> = { 168: 'Success', 169: 'Failed' };
/** The agent skips these on Linux. */
const FOR_WINDOWS = ['aws:applications', 'aws:cloudWatch', 'aws:psModule', 'aws:updateAgent'];
/** These change nothing that a guest would notice. */
const WITHOUT_EFFECT = ['aws:updateSsmAgent', 'aws:softwareInventory', 'aws:refreshAssociation'];
const CLOUDWATCH_PACKAGE = '/opt/stackyard/bin/install-cloudwatch-agent';

export interface Run {
  services: Services;
  instance: Instance;
  /** The folder in the guest that has a folder for each step. */
  folder: string;
  downloads: string;
  depth: number;
  abort: AbortSignal;
  /** These are awaited when a step has begun, and when it has ended. */
  onBegun?(): Promise<void>;
  onEnded?(step: StepRun, folder: string): Promise<void>;
}

export function pendingSteps({ steps }: BoundDocument): StepRun[] {
  return steps.map(({ name, action, path }) => ({
    name,
    action,
    path,
    status: 'Pending',
    code: -1,
    stdout: '',
    stderr: '',
  }));
}

export function statusOfSteps(steps: { status: Status }[]): Status {
  return (
    (['Failed', 'TimedOut', 'Cancelled'] as const).find((each) => steps.some(({ status }) => status === each)) ??
    'Success'
  );
}

/** Runs the steps that have not ended, and updates `runs`. A failure ends nothing unless its step says `onFailure`. */
export async function runSteps(run: Run, document: BoundDocument, runs: StepRun[]): Promise<void> {
  for (const [index, step] of document.steps.entries()) {
    const state = runs[index]!;
    if (hasEnded(state)) continue;
    const isFinal = index === runs.length - 1 && textOf(step.inputs.finallyStep) === 'true';
    const skipped =
      runs.some(({ exits }) => exits) && !isFinal ? 'a prior step with an exit condition' : whySkipped(step);
    Object.assign(state, { status: 'InProgress', startedAt: state.startedAt ?? Date.now() });
    if (!skipped) await run.onBegun?.();
    const folder = `${run.folder}/${index}.${step.name.replace(/[^\w.-]/g, '').slice(0, 128)}`;
    const result = skipped
      ? { ...succeeded(`Step execution skipped due to ${skipped}. Step name: ${step.name}`), details: 'Skipped' }
      : withModifiers(step, await runStep(run, document, step, folder));
    run.abort.throwIfAborted();
    Object.assign(state, result, { endedAt: Date.now() });
    await run.onEnded?.(state, folder);
  }
}

type Result = Omit<StepRun, 'name' | 'action' | 'path'>;

const succeeded = (stdout: string): Result => ({ status: 'Success', code: 0, stdout, stderr: '' });
const failed = (stderr: string): Result => ({ status: 'Failed', code: 1, stdout: '', stderr, ending: stderr });

function whySkipped({ action, precondition }: DocumentStep): string | undefined {
  if (FOR_WINDOWS.includes(action)) return `unsupported plugin: ${action}`;
  const operands = listOf(precondition?.StringEquals).map((each) => textOf(each) ?? '');
  const isMet = operands.includes('platformType')
    ? operands.some((each) => /^linux$/i.test(each))
    : operands[0] === operands[1];
  return isMet ? undefined : `unsatisfied preconditions: '"StringEquals": [${operands.join(', ')}]'`;
}

function withModifiers({ inputs: { onFailure, onSuccess } }: DocumentStep, result: Result): Result {
  const byCode = EXITS[result.code];
  if (byCode) return { ...result, status: byCode, exits: true };
  if (result.status === 'Failed' && onFailure === 'successAndExit')
    return { ...result, status: 'Success', exits: true };
  return {
    ...result,
    exits:
      (result.status === 'Failed' && onFailure === 'exit') || (result.status === 'Success' && onSuccess === 'exit'),
  };
}

async function runStep(run: Run, { environment }: BoundDocument, step: DocumentStep, folder: string): Promise<Result> {
  const { services, instance, downloads } = run;
  const { action, inputs } = step;
  if (WITHOUT_EFFECT.includes(action) || !instance.image) return succeeded('');
  if (action === 'aws:runDocument') return runDocument({ ...run, folder }, step);
  const script = scriptFor(run, step);
  const seconds = Number(textOf(inputs.timeoutSeconds));
  const allowed = seconds >= 1 && seconds <= MAX_TIMEOUT_SECONDS ? Math.floor(seconds) : DEFAULT_TIMEOUT_SECONDS;
  const request = {
    folder,
    script,
    downloads,
    workingDirectory: textOf(inputs.workingDirectory) ?? '',
    environment: { ...environment, AWS_SSM_INSTANCE_ID: instance.id, AWS_SSM_REGION_NAME: instance.region },
    timeoutSeconds: allowed * slownessOf(instance),
  };
  const result = await runGuestStep(services, instance.id, request, run.abort);
  if (!result) return { status: 'Cancelled', details: 'Terminated', code: -1, stdout: '', stderr: '' };
  const { status, stdout, stderr, ending, lines } = result;
  if (status === 0) return { status: 'Success', code: 0, stdout, stderr, ending };
  const drops = await services.ec2.dependencies.compute?.networks.drops(instance.vpcId).catch(() => []);
  // A signed URL's query holds a key, and tells a reader nothing.
  const evidence = { stdout, ending, drops, script: { text: script.replace(/\?X-Amz-[^']*/g, ''), lines } };
  if (status === 'timeout') return { ...evidence, status: 'TimedOut', details: 'ExecutionTimedOut', code: 137, stderr };
  const complaint = EXITS[status] === 'Success' ? '' : `failed to run commands: exit status ${status}`;
  return { ...evidence, status: 'Failed', code: status, stderr: stderr + complaint };
}

/** Says why a step that AWS would run cannot run here. */
export function limitOf({ action, inputs }: DocumentStep): string | undefined {
  if ([RUN_SHELL_SCRIPT, 'aws:runDocument', ...WITHOUT_EFFECT].includes(action)) return undefined;
  if (action === 'aws:downloadContent') return downloadLimitOf(inputs);
  if (action !== 'aws:configurePackage') return `Stackyard does not run the action ${action}.`;
  const name = textOf(inputs.name)?.replace(/^arn:.*:package\//, '');
  if (name === 'AmazonCloudWatchAgent') return undefined;
  return `Stackyard has no Distributor package but AmazonCloudWatchAgent, and so not ${name}.`;
}

function scriptFor({ services, instance, downloads }: Run, step: DocumentStep): string {
  const { action, inputs } = step;
  const limit = limitOf(step);
  if (limit) return failure(limit);
  if (action === RUN_SHELL_SCRIPT) return scriptOf(inputs.runCommand);
  if (action === 'aws:downloadContent') return downloadScript(services, instance, inputs, downloads);
  return `${CLOUDWATCH_PACKAGE}${inputs.action === 'Uninstall' ? ' remove' : ''}`;
}

async function runDocument(run: Run, { inputs }: DocumentStep): Promise<Result> {
  const { services, instance, depth } = run;
  if (inputs.documentType !== 'SSMDocument') return failed('Stackyard runs only a documentType of SSMDocument.');
  if (depth >= DEEPEST_DOCUMENT)
    return failed(`Maximum depth for document execution exceeded. Maximum depth permitted - ${DEEPEST_DOCUMENT}`);
  const [, name = '', version] = /^(.*?)(?::(\d+|\$[A-Z]+))?$/.exec(textOf(inputs.documentPath) ?? '') ?? [];
  const denial = denialTo(services, instance, {
    action: 'ssm:GetDocument',
    resource: documentArn(services, instance.region, name),
  });
  if (denial) return failed(`${denial.code}: ${denial.message}`);
  try {
    const { content, owner, name: documentName } = getRunnable(services, instance.region, name, version);
    const document = bindDocument(services, instance.region, content, parseContent(inputs.documentParameters) ?? {});
    const runs = pendingSteps(document);
    await runSteps({ ...run, depth: depth + 1, onBegun: undefined, onEnded: undefined }, document, runs);
    const all = (stream: 'stdout' | 'stderr'): string => runs.map((each) => each[stream]).join('');
    const step = runs.find(hasFailed);
    const inner = step && { documentName, documentOwner: owner, step: { ...step, stdout: '', stderr: '' } };
    return { status: statusOfSteps(runs), code: step ? 1 : 0, stdout: all('stdout'), stderr: all('stderr'), inner };
  } catch (error) {
    if (error instanceof ApiError) return failed(withExplanation(error));
    throw error;
  }
}
