import { type Attributes, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { waitUntil } from '../../../engine/wait-until.ts';
import { isNumberBetween } from '../../common/constraints.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { WaitHandle, WaitHandles } from '../wait-handles.ts';

interface Properties {
  Count?: number;
  Handle?: string;
  Timeout?: string;
}

const MAX_TIMEOUT_SECONDS = 43_200;
const TOO_FEW = ' Signals with one id count once: lower Count, or give each signal its own --id.';

export const waitConditionHandle: Handler<unknown> = {
  create(resource, { waitHandles }) {
    const { stack, logicalId } = resource;
    resource.identify(resource.physicalId ?? waitHandles.create(stack.region, `${stack.id}/${logicalId}`));
    return {};
  },

  update: () => ({}),

  delete({ physicalId }, { waitHandles }) {
    waitHandles.delete(physicalId);
  },

  refusesSignals: {
    typeName: 'AWS_CLOUDFORMATION_WAIT_CONDITION_HANDLE_V3',
    cure: (logicalId) =>
      `Pass the handle's URL in place of --stack and --resource: cfn-signal -e $? '\${${logicalId}}', in Fn::Sub.`,
  },
};

export const waitCondition: Handler<Properties> = {
  create(resource, { waitHandles }) {
    if (resource.properties.Handle !== undefined || !resource.creationPolicy) return awaitHandle(resource, waitHandles);
    resource.identify(`${resource.stack.id}/${resource.logicalId}`);
    return { Data: '{}' };
  },

  update(resource) {
    if (resource.rollingBack) return resource.attributes;
    throw new ResourceFailure('Update to resource type AWS::CloudFormation::WaitCondition is not supported.', {
      explanation: 'A wait condition cannot change. Give it, and its handle, new logical ids.',
    });
  },

  delete() {},

  acceptsSignals: true,
  countsAnySignal: true,
};

async function awaitHandle(resource: Resource<Properties>, waitHandles: WaitHandles): Promise<Attributes> {
  const { Handle: url = '', Count: count = 1 } = resource.properties;
  const current = (): WaitHandle => {
    const handle = waitHandles.find(url);
    if (handle) return handle;
    throw new ResourceFailure('Invalid value for property Handle', {
      explanation: 'Handle must be a Ref to an AWS::CloudFormation::WaitConditionHandle.',
      path: ['Properties', 'Handle'],
    });
  };
  const seconds = readTimeout(resource.properties);
  const { clock, checkpoint } = resource;
  resource.identify(current().key);
  resource.saveCheckpoint({ deadline: checkpoint.deadline ?? clock.now() + seconds * 1000 });

  const isMet = ({ assumed, signals }: WaitHandle): boolean => assumed === true || signals.length >= count;
  await waitUntil({
    settled: () => {
      const handle = current();
      throwIfFailed(handle);
      return isMet(handle) || (handle.abandonedAt ?? 0) >= resource.startedAt;
    },
    changed: (signal) => waitHandles.next(current(), signal),
    deadline: () => Number(checkpoint.deadline) + (resource.timeFactor() - 1) * seconds * 1000,
    clock,
    abort: resource.abort,
  });

  const handle = current();
  if (!isMet(handle)) {
    throw new ResourceFailure(
      `WaitCondition timed out. Received ${handle.signals.length} conditions when expecting ${count}`,
      {
        rule: 'signal-timeout',
        explanation: `${handle.signals.length} of ${count} signals came within ${seconds} seconds.${handle.signals.length > 0 ? TOO_FEW : ''}`,
      },
    );
  }
  return { Data: JSON.stringify(Object.fromEntries(handle.signals.map(({ uniqueId, data }) => [uniqueId, data]))) };
}

function throwIfFailed({ signals, unparsable }: WaitHandle): void {
  const failure = signals.find(({ status }) => status === 'FAILURE');
  if (failure) {
    throw new ResourceFailure(
      `WaitCondition received failed message: '${failure.reason}' for uniqueId: ${failure.uniqueId}`,
      {
        rule: 'failure-signal',
        explanation: 'The bootstrap reported its own failure.',
      },
    );
  }
  if (unparsable) {
    throw new ResourceFailure('Unparsable WaitCondition data', {
      rule: 'malformed-signal',
      explanation: 'A signal is JSON with a Status of SUCCESS or FAILURE, a UniqueId, and at most 4,096 bytes of Data.',
    });
  }
}

function readTimeout({ Timeout = '' }: Properties): number {
  if (isNumberBetween(Timeout, 1, MAX_TIMEOUT_SECONDS)) return Number(Timeout);
  throw new ResourceFailure(`Timeout must be a number of seconds between 1 and ${MAX_TIMEOUT_SECONDS}`, {
    path: ['Properties', 'Timeout'],
  });
}
