import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens } from '../common/given.ts';
import type { Services } from '../services.ts';

/** Prepares the given file systems and their mount targets. One that exists is left as it is. */
export function prepareGivens({ region: name, given }: GivenRequest, { ec2, efs }: Services): PreparedGivens {
  return {
    make: (undo) =>
      eachGiven(given.fileSystems, ({ name: id, subnets, securityGroups }) => {
        if (efs.fileSystems.get(name, id)) return;
        const region = ec2.region(name);
        efs.fileSystems.put(name, id, { id, createdAt: Date.now() });
        undo.push(() => efs.fileSystems.delete(name, id));
        for (const SubnetId of subnets) {
          const target = efs.createMountTarget(region, { FileSystemId: id, SubnetId, SecurityGroups: securityGroups });
          undo.push(() => efs.deleteMountTarget(region, target.id));
          efs.setGroups(region, target.id, securityGroups);
        }
      }),
  };
}
