import type { Given, GivenInSubnets, GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens, requireSame, type Undo } from '../common/given.ts';
import type { Services } from '../services.ts';
import { checkSubnets } from './placement.ts';

/** Prepares the given DB subnet groups and DB parameter groups. */
export function prepareGivens({ region, given }: GivenRequest, { ec2, rds }: Services): PreparedGivens {
  const { subnetGroups, parameterGroups } = rds.groups;

  function supplySubnetGroup(group: GivenInSubnets, undo: Undo): void {
    const [name, subnetIds] = [group.name.toLowerCase(), group.subnets];
    const existing = subnetGroups.get(region, name);
    if (existing) {
      const [has, wanted] = [existing.subnetIds.toSorted().join(), subnetIds.toSorted().join()];
      return requireSame('rds delete-db-subnet-group', { 'the subnets': [has, wanted] });
    }
    const vpcId = checkSubnets(ec2.region(region), subnetIds);
    subnetGroups.put(region, name, { name, description: 'Given', vpcId, subnetIds });
    undo.push(() => subnetGroups.delete(region, name));
  }

  function supplyParameterGroup(group: Given['dbParameterGroups'][number], undo: Undo): void {
    const [name, family] = [group.name.toLowerCase(), group.family];
    const existing = parameterGroups.get(region, name);
    if (existing) return requireSame('rds delete-db-parameter-group', { 'the family': [existing.family, family] });
    parameterGroups.put(region, name, { name, family, description: 'Given', parameters: {} });
    undo.push(() => parameterGroups.delete(region, name));
  }

  return {
    make(undo) {
      eachGiven(given.dbSubnetGroups, (group) => supplySubnetGroup(group, undo));
      eachGiven(given.dbParameterGroups, (group) => supplyParameterGroup(group, undo));
    },
  };
}
