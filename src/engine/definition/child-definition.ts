import type { ChildRequest, Deployer } from '../contract.ts';
import { generateName } from '../generate-name.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Definition, StackIdentity } from '../state/records.ts';
import { newStackId } from '../state/stack-store.ts';
import { prepareDefinition, readSource } from './definition.ts';

const MAX_STACK_NAME_LENGTH = 128;

export function childIdentity(
  engine: EngineState,
  parent: StackIdentity,
  logicalId: string,
  token: string,
): StackIdentity {
  const { region, strict } = parent;
  const name = generateName(parent.name, logicalId, token, MAX_STACK_NAME_LENGTH);
  const id = newStackId(region, engine.environment.accountId, name);
  engine.redactor.adopt(id, parent.id);
  return { id, name, region, strict };
}

/** A child inherits its parent's capabilities, role and topics, and its tags under its own. */
export async function prepareChildDefinition(
  engine: EngineState,
  child: StackIdentity,
  request: ChildRequest,
  parent: Definition,
  deployer: Deployer | undefined,
): Promise<Definition> {
  const tags = new Map([...parent.tags, ...request.tags].map((tag) => [tag.Key, tag]));
  return prepareDefinition(engine, child, {
    ...(await readSource(engine, request.templateUrl, parent.origin, deployer)),
    parameters: request.parameters,
    tags: [...tags.values()],
    capabilities: parent.capabilities,
    notificationArns: request.notificationArns ?? parent.notificationArns,
    roleArn: parent.roleArn,
    caller: deployer,
  });
}
