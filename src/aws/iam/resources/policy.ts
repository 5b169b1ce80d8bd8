import { ResourceFailure } from '../../../engine/contract.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoreMissing } from '../errors.ts';
import type { Iam } from '../iam.ts';
import { type Document, existingTargetsOf, type Targets, targetsOf } from './holder.ts';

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

  delete({ properties }, { iam }) {
    // AWS makes this check again, so the rollback of such a policy fails too.
    requireTargets(iam, properties);
    remove(iam, properties);
  },
};

function requireTargets(iam: Iam, properties: Properties): void {
  if (targetsOf(iam, properties).length > 0) return;
  throw new ResourceFailure('At least one of [Groups,Roles,Users] must be non-empty.');
}

function put(iam: Iam, properties: Properties): void {
  requireTargets(iam, properties);
  for (const [holders, name] of targetsOf(iam, properties))
    holders.putInline(name, properties.PolicyName, jsonText(properties.PolicyDocument));
}

function remove(iam: Iam, properties: Properties): void {
  for (const [holders, name] of existingTargetsOf(iam, properties))
    ignoreMissing(() => holders.deleteInline(name, properties.PolicyName));
}
