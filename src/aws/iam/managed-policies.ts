import { ApiError } from '../../lib/api-error.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import { awsPolicyArns, findAwsPolicy } from './aws-policies.ts';
import { Directory, type NewEntity } from './directory.ts';
import { deleteConflict, INVALID, limitExceeded, noSuchEntity, quotaExceeded } from './errors.ts';
import type { ManagedPolicy, PolicyVersion } from './model.ts';
import { checkPolicy, policySize } from './policy/grammar.ts';

export const MAX_POLICY_VERSIONS = 5;
const MAX_SIZE = 6144;

export function versionOf(policy: ManagedPolicy, id = policy.defaultVersionId): PolicyVersion {
  const version = policy.versions.find((each) => each.id === id);
  if (version) return version;
  throw noSuchEntity(`Policy ${policy.arn} version ${id} does not exist or is not attachable.`);
}

function newVersion(number: number, document: string): PolicyVersion {
  checkPolicy(document, 'managed');
  if (policySize(document) > MAX_SIZE) throw quotaExceeded('PolicySize', MAX_SIZE);
  return { id: `v${number}`, document, createdAt: Date.now() };
}

/** The account's managed policies. A look-up by ARN also finds AWS's own. */
export class ManagedPolicies extends Directory<ManagedPolicy> {
  constructor(context: ServiceContext) {
    super(context, 'policy');
  }

  override findByArn(arn: string): ManagedPolicy | undefined {
    return findAwsPolicy(arn) ?? super.findByArn(arn);
  }

  getByArn(arn: string, absence = 'does not exist or is not attachable'): ManagedPolicy {
    if (!/^arn:aws[a-z-]*:iam::(aws|\d{12}):policy\/./.test(arn))
      throw new ApiError('InvalidInput', `ARN ${arn} is not valid.`);
    const policy = this.findByArn(arn);
    if (policy) return policy;
    const name = arn.slice(arn.lastIndexOf('/')).toLowerCase();
    const meant = awsPolicyArns(arn.split(':')[1]!).find((each) => each.toLowerCase().endsWith(name));
    throw noSuchEntity(`Policy ${arn} ${absence}.`, meant && `AWS's policy of that name is ${meant}.`);
  }

  add(request: NewEntity & { document: string; description?: string | undefined }): ManagedPolicy {
    checkLimits(INVALID, 'description', request.description, { max: 1000 });
    const versions = [newVersion(1, request.document)];
    return this.create(request, {
      description: request.description,
      versions,
      defaultVersionId: 'v1',
      versionsMade: 1,
    });
  }

  addVersion(arn: string, document: string, makeDefault: boolean): PolicyVersion {
    const policy = this.getOwn(arn);
    const version = newVersion(++policy.versionsMade, document);
    if (policy.versions.push(version) > MAX_POLICY_VERSIONS) {
      throw limitExceeded(
        `A managed policy can have up to ${MAX_POLICY_VERSIONS} versions. Before you create a new version, you must delete an existing version.`,
      );
    }
    this.save(makeDefault ? { ...policy, defaultVersionId: version.id } : policy);
    return version;
  }

  setDefaultVersion(arn: string, id: string): void {
    const policy = this.getOwn(arn);
    this.save({ ...policy, defaultVersionId: versionOf(policy, id).id });
  }

  deleteVersion(arn: string, id: string): void {
    const policy = this.getOwn(arn);
    const version = versionOf(policy, id);
    if (id === policy.defaultVersionId) throw deleteConflict('Cannot delete the default version of a policy.');
    this.save({ ...policy, versions: policy.versions.filter((each) => each !== version) });
  }

  /** Returns a policy that the account may change, and refuses one of AWS's. */
  getOwn(arn: string): ManagedPolicy {
    if (!findAwsPolicy(arn)) return this.getByArn(arn, 'was not found');
    throw new ApiError('AccessDenied', 'Cannot modify policies outside your own account.', { status: 403 });
  }
}
