import type { Attributes, Resource } from '../../engine/contract.ts';
import { ResourceFailure } from '../../engine/contract.ts';
import type { JsonObject } from '../../lib/json.ts';
import { jsonText, parseJsonObject } from '../../lib/json-text.ts';
import { arn as arnOf } from '../../lib/regions.ts';
import { own, textOf } from '../../template/values.ts';
import type { Handler } from '../common/resources/handler.ts';
import type { Services } from '../services.ts';
import { runnable } from './definition.ts';

interface Properties {
  StateMachineName?: string;
  RoleArn: string;
  Definition?: JsonObject;
  DefinitionString?: string;
  DefinitionSubstitutions?: JsonObject;
}

export const MAX_NAME_LENGTH = 80;

export const stateMachine: Handler<Properties> = {
  nameProperty: 'StateMachineName',

  create(resource, services) {
    const { stack, properties, physicalId } = resource;
    const name = properties.StateMachineName ?? resource.generateName(MAX_NAME_LENGTH);
    const account = services.context.accountId;
    const arn = arnOf({ service: 'states', region: stack.region, account, resource: `stateMachine:${name}` });
    if (physicalId === undefined && services.states.find(arn)) {
      throw new ResourceFailure(`${name} already exists`, { path: ['Properties', 'StateMachineName'] });
    }
    return save(resource, services, resource.identify(arn));
  },

  update: (resource, services) => save(resource, services, resource.physicalId),

  delete: ({ physicalId }, { states }) => states.delete(physicalId),
};

function save(resource: Resource<Properties>, { states }: Services, arn: string): Attributes {
  const { Definition, DefinitionString, DefinitionSubstitutions = {}, RoleArn: roleArn } = resource.properties;
  const text = jsonText(DefinitionString ?? Definition ?? '').replace(
    /\$\{(\w+)\}/g,
    (written, name: string) => textOf(own(DefinitionSubstitutions, name)) ?? written,
  );
  const definition = runnable(parseJsonObject(text) ?? {});
  if (!definition) {
    const message = 'This state machine is only recorded: Stackyard runs those whose states all invoke a function.';
    resource.notice({ kind: 'recorded', message, path: ['Properties'] });
  }
  states.save({ arn, roleArn, definition });
  return { Arn: arn, Name: arn.split(':').at(-1) ?? '', StateMachineRevisionId: resource.token };
}
