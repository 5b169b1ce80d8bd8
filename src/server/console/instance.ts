import type { InstanceView } from '../../protocol/console.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import { LOG_FILES } from '../../services/ec2/instance-logs.ts';
import { isInGroup } from '../../services/ec2/tags.ts';
import type { Parts } from '../parts.ts';

export function instanceView({ engine }: Parts, instance: Instance): InstanceView {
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
    standIn: isStoodIn(instance),
    live: image !== undefined && state === 'running',
    logFiles: LOG_FILES,
  };
}

/** Whether its guest runs another system than the one that its image id means on AWS. */
export function isStoodIn({ image, imageChoice }: Instance): boolean {
  return image !== undefined && (image.substitution ?? imageChoice.substitution) !== undefined;
}
