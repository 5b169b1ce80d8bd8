import { ApiError } from '../../lib/api-error.ts';
import type { ServiceContext } from '../common/context.ts';
import { checkName, Directory, sameName } from './directory.ts';
import { deleteConflict, limitExceeded, noSuchEntity, quotaExceeded } from './errors.ts';
import type { ManagedPolicies } from './managed-policies.ts';
import type { HolderKind, PolicyHolder } from './model.ts';
import { checkPolicy, policySize } from './policy/grammar.ts';

const MAX_ATTACHED = 10;
const QUOTAS = {
  role: { attached: 'PoliciesPerRole', inlineSize: 10_240 },
  user: { attached: 'PoliciesPerUser', inlineSize: 2048 },
  group: { attached: 'PoliciesPerGroup', inlineSize: 5120 },
};

export const NO_POLICIES = { inlinePolicies: [], attachedPolicyArns: [] };

/** Roles, users or groups, with the policies that they hold. */
export class Holders<T extends PolicyHolder> extends Directory<T> {
  constructor(
    context: ServiceContext,
    override readonly kind: HolderKind,
    private readonly policies: ManagedPolicies,
  ) {
    super(context, kind);
  }

  putInline(holderName: string, name: string, document: string): void {
    checkName('policyName', name, 128);
    checkPolicy(document, 'inline');
    const holder = this.get(holderName);
    const inlinePolicies = [...holder.inlinePolicies.filter((each) => !sameName(each.name, name)), { name, document }];
    const { inlineSize } = QUOTAS[this.kind];
    if (inlinePolicies.reduce((size, each) => size + policySize(each.document), 0) > inlineSize) {
      throw limitExceeded(`Maximum policy size of ${inlineSize} bytes exceeded for ${this.kind} ${holder.name}`);
    }
    this.save({ ...holder, inlinePolicies });
  }

  getInline(holderName: string, name: string): PolicyHolder['inlinePolicies'][number] {
    const policy = this.get(holderName).inlinePolicies.find((each) => sameName(each.name, name));
    if (policy) return policy;
    throw noSuchEntity(`The ${this.kind} policy with name ${name} cannot be found.`);
  }

  deleteInline(holderName: string, name: string): void {
    const policy = this.getInline(holderName, name);
    const holder = this.get(holderName);
    this.save({ ...holder, inlinePolicies: holder.inlinePolicies.filter((each) => each.name !== policy.name) });
  }

  attach(holderName: string, arn: string): void {
    const holder = this.get(holderName);
    if (this.policies.getByArn(arn).path === '/aws-service-role/' && !holder.path.startsWith('/aws-service-role/')) {
      throw new ApiError('PolicyNotAttachable', 'Cannot attach a Service Role Policy to a Customer Role.');
    }
    if (holder.attachedPolicyArns.includes(arn)) return;
    if (holder.attachedPolicyArns.push(arn) > MAX_ATTACHED)
      throw quotaExceeded(QUOTAS[this.kind].attached, MAX_ATTACHED);
    this.save(holder);
  }

  detach(holderName: string, arn: string): void {
    const holder = this.get(holderName);
    if (!holder.attachedPolicyArns.includes(arn)) throw noSuchEntity(`Policy ${arn} was not found.`);
    this.save({ ...holder, attachedPolicyArns: holder.attachedPolicyArns.filter((each) => each !== arn) });
  }

  setBoundary(holderName: string, arn: string | undefined): void {
    this.save({ ...this.get(holderName), boundaryArn: this.checkBoundary(arn) });
  }

  checkBoundary(arn: string | undefined): string | undefined {
    return arn ? this.policies.getByArn(arn).arn : undefined;
  }

  override remove(name: string): void {
    const { attachedPolicyArns, inlinePolicies } = this.get(name);
    if (attachedPolicyArns.length > 0) throw deleteConflict('Cannot delete entity, must detach all policies first.');
    if (inlinePolicies.length > 0) throw deleteConflict('Cannot delete entity, must delete policies first.');
    super.remove(name);
  }
}
