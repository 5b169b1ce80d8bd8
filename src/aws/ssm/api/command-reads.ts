import * as sdk from '@aws-sdk/client-ssm';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { stepsIn } from '../../../bootstrap/documents.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { urlSuffixOf } from '../../../lib/regions.ts';
import { own } from '../../../template/values.ts';
import { type Command, hasEnded, hasFailed, type Invocation, type Status, type StepRun } from '../commands/model.ts';
import { outputKeyOf } from '../commands/output.ts';
import { statusOfSteps } from '../commands/steps.ts';
import { pageRequest } from './reads.ts';

const LONGEST_PLUGIN_OUTPUT = 2500;

export function getCommand({ services, region }: Call, id: string): Command {
  const command = services.runCommand.commands.get(region, id);
  if (!command) throw new ApiError('InvalidCommandId', `The command ${id} does not exist.`);
  return command;
}

/** An association sends nothing to an instance until that is managed. */
function invocationsOf({ services }: Call, { id, association }: Command): Invocation[] {
  return services.runCommand.invocationsOf(id).filter(({ steps }) => !association || steps.length > 0);
}

function statusOfAll(invocations: Invocation[]): Status {
  if (invocations.every(hasEnded)) return statusOfSteps(invocations);
  return invocations.every(({ status }) => status === 'Pending') ? 'Pending' : 'InProgress';
}

/** Lists the fields that a command and its invocations share. Each action's schema picks those that it has. */
function commonFields({
  id,
  documentName,
  documentVersion,
  comment,
  requestedAt,
  output,
}: Command): sdk.Command & sdk.CommandInvocation {
  return {
    CommandId: id,
    DocumentName: documentName,
    DocumentVersion: documentVersion,
    Comment: comment,
    RequestedDateTime: new Date(requestedAt),
    ServiceRole: '',
    CloudWatchOutputConfig: {
      CloudWatchLogGroupName: output.logGroup ?? '',
      CloudWatchOutputEnabled: output.logGroup !== undefined,
    },
  };
}

export function describeCommand(call: Call, command: Command): sdk.Command {
  const invocations = invocationsOf(call, command);
  const status = statusOfAll(invocations);
  return {
    ...commonFields(command),
    ExpiresAfter: new Date(command.requestedAt + command.timeoutSeconds * 1000),
    Parameters: command.parameters,
    InstanceIds: command.instanceIds,
    Targets: command.targets,
    Status: status,
    StatusDetails: invocations.length === 0 ? 'NoInstancesInTag' : status,
    OutputS3Region: command.region,
    OutputS3BucketName: command.output.s3?.bucket ?? '',
    OutputS3KeyPrefix: command.output.s3?.prefix ?? '',
    MaxConcurrency: command.maxConcurrency,
    MaxErrors: command.maxErrors,
    TargetCount: invocations.length,
    CompletedCount: invocations.filter(hasEnded).length,
    ErrorCount: invocations.filter(hasFailed).length,
    DeliveryTimedOutCount: invocations.filter(({ details }) => details === 'DeliveryTimedOut').length,
    TimeoutSeconds: command.timeoutSeconds,
  };
}

function urlsOf(
  command: Command,
  instanceId: string,
  step: StepRun | undefined,
): Pick<sdk.CommandPlugin, 'StandardOutputUrl' | 'StandardErrorUrl'> {
  const { region, output } = command;
  const url = (stream: string): string =>
    output.s3 && step
      ? `https://s3.${region}.${urlSuffixOf(region)}/${output.s3.bucket}/${outputKeyOf(command, instanceId, step)}/${stream}`
      : '';
  return { StandardOutputUrl: url('stdout'), StandardErrorUrl: url('stderr') };
}

function describePlugin(command: Command, instanceId: string, step: StepRun): sdk.CommandPlugin {
  const { name, status, details = status, code, stdout, stderr, startedAt, endedAt } = step;
  const output = stderr ? `${stdout}\n----------ERROR-------\n${stderr}` : stdout;
  const cut = '\n---Output truncated---';
  return {
    Name: name,
    Status: status,
    StatusDetails: details === 'Skipped' ? status : details,
    ResponseCode: code,
    ResponseStartDateTime: startedAt === undefined ? undefined : new Date(startedAt),
    ResponseFinishDateTime: endedAt === undefined ? undefined : new Date(endedAt),
    Output: output.length > LONGEST_PLUGIN_OUTPUT ? output.slice(0, LONGEST_PLUGIN_OUTPUT - cut.length) + cut : output,
    ...urlsOf(command, instanceId, step),
    OutputS3Region: command.region,
    OutputS3BucketName: command.output.s3?.bucket ?? '',
    OutputS3KeyPrefix: command.output.s3 ? outputKeyOf(command, instanceId, step) : '',
  };
}

function getCommandInvocation(input: sdk.GetCommandInvocationRequest, call: Call): sdk.GetCommandInvocationResult {
  const { CommandId = '', InstanceId = '', PluginName } = input;
  const command = call.services.runCommand.commands.get(call.region, CommandId);
  const invocation = command && invocationsOf(call, command).find(({ instanceId }) => instanceId === InstanceId);
  if (!invocation)
    throw new ApiError('InvocationDoesNotExist', `The command ${CommandId} was not sent to ${InstanceId}.`);
  const names = stepsIn(command.content).map(({ name }) => name);
  if (PluginName && !names.includes(PluginName)) {
    throw new ApiError('InvalidPluginName', `The document has no step ${PluginName}.`);
  }
  // Of a document with several steps, AWS gives only the status unless one is named.
  const name = PluginName || (names.length === 1 ? names[0] : undefined);
  const step = invocation.steps.find((each) => each.name === name);
  const { status, details = status } = (PluginName && step) || invocation;
  const { startedAt, endedAt } = step ?? {};
  return {
    ...commonFields(command),
    InstanceId,
    PluginName: name,
    ResponseCode: step?.code ?? (hasEnded(invocation) ? Number(status !== 'Success') : -1),
    ExecutionStartDateTime: startedAt ? new Date(startedAt).toISOString() : '',
    ExecutionElapsedTime: startedAt && endedAt ? `PT${(endedAt - startedAt) / 1000}S` : '',
    ExecutionEndDateTime: endedAt ? new Date(endedAt).toISOString() : '',
    Status: status,
    StatusDetails: details === 'Skipped' ? status : details,
    StandardOutputContent: step?.stdout ?? '',
    StandardErrorContent: step?.stderr ?? '',
    ...urlsOf(command, InstanceId, step),
  };
}

type Listing = sdk.ListCommandsRequest;

function commandsFor({ CommandId, InstanceId }: Listing, call: Call): Command[] {
  const { runCommand } = call.services;
  if (CommandId !== undefined) return [runCommand.commands.get(call.region, CommandId) ?? []].flat();
  const all =
    InstanceId === undefined
      ? runCommand.commands.list(call.region)
      : runCommand.sentTo(InstanceId).map(({ command }) => command);
  return all.filter(
    (command) => command.region === call.region && (!command.association || invocationsOf(call, command).length > 0),
  );
}

function passes({ Filters = [] }: Listing, command: Command, state: { status: Status; details?: string }): boolean {
  const tests: Record<string, (value: string) => boolean> = {
    InvokedAfter: (value) => command.requestedAt >= Date.parse(value),
    InvokedBefore: (value) => command.requestedAt <= Date.parse(value),
    Status: (value) => value === state.status || value === state.details,
    DocumentName: (value) => value === command.documentName,
    ExecutionStage: (value) => (value === 'Complete') === hasEnded(state),
  };
  return Filters.every(({ key = '', value = '' }) => {
    const test = own(tests, key);
    if (!test) throw new ApiError('InvalidFilterKey', `The following filter key is not valid: ${key}.`);
    return test(value);
  });
}

/** Sorts the newest first. */
const keyOf = ({ requestedAt, id }: Command): string => `${Number.MAX_SAFE_INTEGER - requestedAt} ${id}`;

function listCommands(input: Listing, call: Call): sdk.ListCommandsResult {
  const commands = commandsFor(input, call).filter((each) =>
    passes(input, each, { status: statusOfAll(invocationsOf(call, each)) }),
  );
  const { items, token } = pageByKey(commands, keyOf, pageRequest(input, 50));
  return { Commands: items.map((command) => describeCommand(call, command)), NextToken: token };
}

function listCommandInvocations(
  input: sdk.ListCommandInvocationsRequest,
  call: Call,
): sdk.ListCommandInvocationsResult {
  const all = commandsFor(input, call).flatMap((command) =>
    invocationsOf(call, command)
      .filter((each) => (input.InstanceId ?? each.instanceId) === each.instanceId && passes(input, command, each))
      .map((invocation) => ({ command, ...invocation })),
  );
  const { items, token } = pageByKey(
    all,
    (each) => `${keyOf(each.command)} ${each.instanceId}`,
    pageRequest(input, 50),
  );
  const CommandInvocations = items.map(({ command, instanceId, status, details = status, steps }) => ({
    ...commonFields(command),
    InstanceId: instanceId,
    InstanceName: '',
    Status: status,
    StatusDetails: details,
    ...urlsOf(command, instanceId, steps.length === 1 ? steps[0] : undefined),
    CommandPlugins: input.Details ? steps.map((step) => describePlugin(command, instanceId, step)) : [],
  }));
  return { CommandInvocations, NextToken: token };
}

export const commandReadActions = [
  action(sdk.GetCommandInvocation$, getCommandInvocation),
  action(sdk.ListCommands$, listCommands),
  action(sdk.ListCommandInvocations$, listCommandInvocations),
];
