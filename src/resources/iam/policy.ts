import { ResourceFailure } from '../../engine/contract.ts';
import { ignoreMissing } from '../../services/iam/errors.ts';
import type { Iam } from '../../services/iam/iam.ts';
import { jsonText } from '../../services/json-text.ts';
import type { Handler } from '../handler.ts';
import type { Document } from './holder.ts';
import { existingTargetsOf, type Targets, targetsOf } from './targets.ts';

interface Properties extends Targets {
  PolicyName: string;
  PolicyDocument: Document;
}

/** One inline policy, put into several roles, users and groups. */
export const policy: Handler<Properties> = {
  create(resource, { iam }) {
    const id = resource.physicalId ?? resource.identify(resource.generateName(24));
    put(iam, resource.properties);
    return { Id: id };
  },

  update({ physicalId, properties }, { iam }, previous) {
    remove(iam, previous);
    put(iam, properties);
    return { Id: physicalId };
  },

  delete: ({ properties }, { iam }) => remove(iam, properties),
};

function put(iam: Iam, properties: Properties): void {
  const targets = targetsOf(iam, properties);
  if (targets.length === 0) throw new ResourceFailure('At least one of [Groups,Roles,Users] must be non-empty.');
  for (const [holders, name] of targets)
    holders.putInline(name, properties.PolicyName, jsonText(properties.PolicyDocument));
}

function remove(iam: Iam, properties: Properties): void {
  for (const [holders, name] of existingTargetsOf(iam, properties))
    ignoreMissing(() => holders.deleteInline(name, properties.PolicyName));
}
