import { ApiError } from '../../lib/api-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import type { Databases } from './databases.ts';
import type { Database, ParameterGroup, SubnetGroup } from './model.ts';
import { defaultSubnetGroup } from './placement.ts';

/** DB subnet groups and DB parameter groups, each by region and by name in lower case. */
export class Groups {
  readonly subnetGroups: Collection<SubnetGroup>;
  readonly parameterGroups: Collection<ParameterGroup>;

  constructor(
    store: Store,
    private readonly ec2: Ec2,
    private readonly databases: Databases,
  ) {
    this.subnetGroups = store.collection('rds.subnet-group');
    this.parameterGroups = store.collection('rds.parameter-group');
  }

  /** Finds a subnet group by its name or, without one, gives the default VPC's. */
  subnetGroup(region: string, given: string | undefined): SubnetGroup {
    const name = given?.toLowerCase() || 'default';
    const group =
      name === 'default' ? defaultSubnetGroup(this.ec2.region(region)) : this.subnetGroups.get(region, name);
    if (group) return group;
    throw new ApiError('DBSubnetGroupNotFoundFault', `DBSubnetGroup '${name}' not found.`, { status: 404 });
  }

  parameterGroup(region: string, name: string): ParameterGroup {
    const group = this.parameterGroups.get(region, name.toLowerCase());
    if (group) return group;
    throw new ApiError('DBParameterGroupNotFound', `DBParameterGroup not found: ${name}`, { status: 404 });
  }

  /** Gives undefined if the database has one of RDS's default groups. */
  parameterGroupOf({ region, settings }: Pick<Database, 'region' | 'settings'>): ParameterGroup | undefined {
    const { DBParameterGroupName: name } = settings;
    return !name || name.startsWith('default.') ? undefined : this.parameterGroup(region, name);
  }

  /** Gives the databases that name a group. */
  usersOf(region: string, property: 'DBSubnetGroupName' | 'DBParameterGroupName', name: string): Database[] {
    return this.databases.list(region).filter(({ settings }) => settings[property]?.toLowerCase() === name);
  }

  deleteSubnetGroup(region: string, name: string): void {
    const [user] = this.usersOf(region, 'DBSubnetGroupName', name);
    if (user) {
      const message = `Cannot delete the subnet group '${name}' because at least one database instance: ${user.id} is still using it.`;
      throw new ApiError('InvalidDBSubnetGroupStateFault', message);
    }
    this.subnetGroups.delete(region, name);
  }

  deleteParameterGroup(region: string, name: string): void {
    if (this.usersOf(region, 'DBParameterGroupName', name).length > 0) {
      const message = `One or more database instances are still members of this parameter group ${name}, so the group cannot be deleted`;
      throw new ApiError('InvalidDBParameterGroupState', message);
    }
    this.parameterGroups.delete(region, name);
  }
}
