import {
  DescribeStackResource$,
  type DescribeStackResourceInput,
  type DescribeStackResourceOutput,
  DescribeStackResources$,
  type DescribeStackResourcesInput,
  type DescribeStackResourcesOutput,
  ListStackResources$,
  type ListStackResourcesInput,
  type ListStackResourcesOutput,
  SignalResource$,
  type SignalResourceInput,
} from '@aws-sdk/client-cloudformation';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { requireResource, signalResource } from '../../../engine/actions/signal-resource.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { ResourceRecord, Stack } from '../../../engine/state/records.ts';
import { validationError } from '../../../lib/api-error.ts';
import { findStack, MISSING, onStack } from './find-stack.ts';
import { page } from './paging.ts';
import { checkLength } from './requests.ts';
import { resourceShape } from './shapes.ts';

export function resourceActions(engine: Engine): Action[] {
  function sorted(stack: Stack): ResourceRecord[] {
    return engine.resources.list(stack.id).sort((a, b) => (a.logicalId < b.logicalId ? -1 : 1));
  }

  function describe(
    { StackName = '', LogicalResourceId = '' }: DescribeStackResourceInput,
    call: Call,
  ): DescribeStackResourceOutput {
    const stack = findStack(engine, call, StackName, MISSING.quoted);
    const record = requireResource(engine, stack, LogicalResourceId, StackName);
    const Metadata = JSON.stringify(record.resolved.metadata ?? {});
    return { StackResourceDetail: { ...resourceShape(record), StackId: stack.id, StackName: stack.name, Metadata } };
  }

  function owner(physicalId: string | undefined, { region }: Call): Stack {
    if (physicalId === undefined) throw validationError('Either StackName or PhysicalResourceId must be specified.');
    const stack = engine.stacks
      .live(region)
      .find(({ id }) => engine.resources.list(id).some((record) => record.physicalId === physicalId));
    if (!stack) throw validationError(`Stack for ${physicalId} does not exist`);
    return stack;
  }

  function describeAll(input: DescribeStackResourcesInput, call: Call): DescribeStackResourcesOutput {
    const { StackName, PhysicalResourceId, LogicalResourceId } = input;
    if (StackName !== undefined && PhysicalResourceId !== undefined) {
      throw validationError('You cannot specify both StackName and PhysicalResourceId.');
    }
    const stack = StackName === undefined ? owner(PhysicalResourceId, call) : findStack(engine, call, StackName);
    const wanted = sorted(stack).filter(({ logicalId }) => logicalId === (LogicalResourceId ?? logicalId));
    return {
      // The first page is all that this call ever gives.
      StackResources: page(wanted, undefined).items.map((record) => ({
        ...resourceShape(record),
        StackId: stack.id,
        StackName: stack.name,
        Timestamp: new Date(record.updatedAt),
      })),
    };
  }

  function list({ StackName, NextToken }: ListStackResourcesInput, call: Call): ListStackResourcesOutput {
    const { items, ...more } = page(sorted(findStack(engine, call, StackName)), NextToken);
    return { StackResourceSummaries: items.map(resourceShape), ...more };
  }

  function signal(input: SignalResourceInput, call: Call): void {
    const { LogicalResourceId = '', UniqueId: uniqueId = '', Status: status = 'FAILURE' } = input;
    checkLength('uniqueId', uniqueId, 64);
    const stack = findStack(engine, call, input.StackName);
    const sender = call.services.ec2.instances.find(call.request.instanceId ?? '');
    // The instance's first guest has already completed the resource. Refusing the renewed guest's signal would fail
    // user data that AWS accepts.
    if (sender?.renewed && !requireResource(engine, stack, LogicalResourceId, stack.name).work) return;
    signalResource(engine, stack, LogicalResourceId, { uniqueId, status });
  }

  const ofStack = onStack(engine);
  return [
    action(DescribeStackResource$, describe, { ...ofStack, allowsInstance: true }),
    action(DescribeStackResources$, describeAll, ofStack),
    action(ListStackResources$, list, ofStack),
    action(SignalResource$, signal, { ...ofStack, allowsInstance: true }),
  ];
}
