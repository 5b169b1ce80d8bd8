import { awsCommand } from '../../aws/common/aws-command.ts';
import { explainDiskLoss, FAILED_TO_START } from '../../aws/ec2/instance-states.ts';
import { LOST_DATABASE } from '../../aws/rds/rds.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import { place } from '../causes/place.ts';
import { sentence } from '../causes/wording.ts';
import { deployedSource, startOf } from './failures.ts';
import type { Records } from './sources.ts';
import { resourcePath } from './stack-family.ts';

/** Lists a stack's instances, volumes, databases and file systems that are down or gone unasked. Its status does not show that. */
export function diagnoseLostMachines({ engine, services }: Records, root: Stack): Diagnosis[] {
  const lossOf = (region: string, id: string, type: string): string | undefined => {
    if (type === 'AWS::RDS::DBInstance') {
      const database = services.rds.databases.find(region, id);
      if (database?.status !== 'failed') return undefined;
      const { copy } = services.context;
      if (!copy || database.createdAt >= copy.noticedAt) return LOST_DATABASE;
      return `The database's data is not in this home, which is a copy of ${copy.original}.`;
    }
    if (type === 'AWS::EFS::FileSystem' && services.efs.isLost(id)) {
      const { copy } = services.context;
      const loss =
        copy && (services.efs.get(region, id).createdAt ?? 0) < copy.noticedAt
          ? `The data of ${id} is not in this home, which is a copy of ${copy.original}.`
          : `The data of ${id} is gone, because its volume was removed from the container runtime.`;
      return `${loss} It cannot be mounted. For an empty file system, give the resource another logical ID, or take the stack down and deploy it again.`;
    }
    const loss = type === 'AWS::EC2::Volume' && services.ec2.region(region).volumes.find(id)?.copyFailure;
    if (loss)
      return `${id} is in the 'error' state. ${sentence(loss)} For a new volume, give the resource another logical ID.`;
    const instance = type === 'AWS::EC2::Instance' ? services.ec2.instances.find(id) : undefined;
    const reason = instance?.stateReason;
    if (reason?.code !== FAILED_TO_START) return undefined;
    if (instance?.disk === 'lost') return `${id} is stopped. ${explainDiskLoss(instance)}`;
    return `${id} is stopped. ${sentence(reason.message)} Try \`${awsCommand(region, 'ec2 start-instances --instance-ids', id)}\`.`;
  };
  return engine.stacks.family(root).flatMap((stack) =>
    engine.resources.list(stack.id).flatMap(({ logicalId, physicalId = '', type, status }) => {
      const message = /^(CREATE|UPDATE)_COMPLETE$/.test(status) && lossOf(stack.region, physicalId, type);
      if (!message) return [];
      const where = place(deployedSource(engine, stack, startOf(stack)), ['Resources', logicalId]);
      return { resource: resourcePath(engine, stack, logicalId), ...where, cause: 'container-lost', message };
    }),
  );
}
