import type { Instance } from '../../aws/ec2/ec2.ts';
import { substituteOf } from '../../aws/ec2/image-choice.ts';
import { LOG_FILES } from '../../aws/ec2/instance-logs.ts';
import { isInGroup } from '../../aws/ec2/tags.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import type { InstanceView } from '../../protocol/control/console.ts';

export function instanceView({ engine }: Records, instance: Instance): InstanceView {
  const { id, state, type, zone, image, privateAddress, publicAddress, stackId, logicalId } = instance;
  const stack = stackId === undefined ? undefined : engine.stacks.get(stackId);
  return {
    id,
    state,
    type,
    zone,
    privateAddress,
    publicAddress,
    resource: logicalId ?? id,
    stack: stack && { region: stack.region, name: stack.name },
    group: isInGroup(instance) ? logicalId : undefined,
    image: instance.imageDescription,
    standIn: hasStandInImage(instance),
    live: image !== undefined && state === 'running',
    logFiles: LOG_FILES,
  };
}

/** Whether an instance's guest runs another system than the one that its image id means on AWS. */
export function hasStandInImage(instance: Instance): boolean {
  return substituteOf(instance) !== undefined;
}
