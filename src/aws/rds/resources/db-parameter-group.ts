import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { isApplied } from '../parameters.ts';
import { checkIdentifier } from '../validation.ts';

const LONGEST_NAME = 255;

interface Properties {
  DBParameterGroupName?: string;
  Description: string;
  Family: string;
  Parameters?: Record<string, string | number | boolean>;
}

export const dbParameterGroup: Handler<Properties> = {
  nameProperty: 'DBParameterGroupName',
  create: save,
  update: save,
  delete: ({ stack, physicalId }, { rds }) => rds.groups.deleteParameterGroup(stack.region, physicalId),
};

async function save(resource: Resource<Properties>, { rds }: Services): Promise<Attributes> {
  const { region } = resource.stack;
  const { DBParameterGroupName, Description: description, Family: family, Parameters = {} } = resource.properties;
  const name =
    resource.physicalId ??
    (DBParameterGroupName || resource.generateName(LONGEST_NAME).replaceAll(/-+/g, '-')).toLowerCase();
  checkIdentifier('DBParameterGroupName', name, LONGEST_NAME);
  if (!resource.physicalId && rds.groups.parameterGroups.get(region, name)) {
    throw new ApiError('DBParameterGroupAlreadyExists', `Parameter group ${name} already exists`);
  }
  const entries = Object.entries(Parameters).map(([key, value]): [string, string] => [key, String(value)]);
  const unapplied = entries.filter((entry) => !isApplied(entry)).map(([key]) => key);
  if (unapplied.length > 0) {
    const message = `These parameters are neither checked nor applied: ${unapplied.join(', ')}.`;
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'Parameters'] });
  }
  rds.groups.parameterGroups.put(region, resource.identify(name), {
    name,
    family,
    description,
    parameters: Object.fromEntries(entries),
  });
  await Promise.all(
    rds.groups.usersOf(region, 'DBParameterGroupName', name).map((database) => rds.servers.configure(database)),
  );
  return { DBParameterGroupName: name, DBParameterGroupArn: rds.arn(region, 'pg', name) };
}
