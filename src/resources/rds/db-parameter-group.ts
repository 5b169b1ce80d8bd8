import type { Attributes, Resource } from '../../engine/contract.ts';
import { ApiError } from '../../protocol/api-error.ts';
import { isApplied } from '../../services/rds/parameters.ts';
import { checkIdentifier } from '../../services/rds/validation.ts';
import type { Services } from '../../services/services.ts';
import type { Handler } from '../handler.ts';

const LONGEST_NAME = 255;

interface Properties {
  DBParameterGroupName?: string;
  Family: string;
  Parameters?: Record<string, string | number | boolean>;
}

export const dbParameterGroup: Handler<Properties> = {
  nameProperty: 'DBParameterGroupName',
  create: save,
  update: save,
  delete({ stack, physicalId }, { rds }) {
    if (rds.usersOf(stack.region, 'DBParameterGroupName', physicalId).length > 0) {
      const message = `One or more database instances are still members of this parameter group ${physicalId}, so the group cannot be deleted`;
      throw new ApiError('InvalidDBParameterGroupState', message);
    }
    rds.parameterGroups.delete(stack.region, physicalId);
  },
};

async function save(resource: Resource<Properties>, { rds }: Services): Promise<Attributes> {
  const { region } = resource.stack;
  const { DBParameterGroupName, Family: family, Parameters = {} } = resource.properties;
  const name =
    resource.physicalId ??
    (DBParameterGroupName || resource.generateName(LONGEST_NAME).replaceAll(/-+/g, '-')).toLowerCase();
  checkIdentifier('DBParameterGroupName', name, LONGEST_NAME);
  if (!resource.physicalId && rds.parameterGroups.get(region, name)) {
    throw new ApiError('DBParameterGroupAlreadyExists', `Parameter group ${name} already exists`);
  }
  const entries = Object.entries(Parameters).map(([key, value]): [string, string] => [key, String(value)]);
  const unapplied = entries.filter((entry) => !isApplied(entry)).map(([key]) => key);
  if (unapplied.length > 0) {
    const message = `These parameters are neither checked nor applied: ${unapplied.join(', ')}.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'Parameters'] });
  }
  rds.parameterGroups.put(region, resource.identify(name), { name, family, parameters: Object.fromEntries(entries) });
  await Promise.all(rds.usersOf(region, 'DBParameterGroupName', name).map((database) => rds.configure(database)));
  return { DBParameterGroupName: name, DBParameterGroupArn: rds.arn(region, 'pg', name) };
}
