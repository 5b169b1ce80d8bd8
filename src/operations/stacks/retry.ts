import type { Instance } from '../../aws/ec2/ec2.ts';
import { bootstrapOf, handlesAwaitedFrom } from '../../diagnose/collect/awaited-signals.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import { instancesOf } from '../../diagnose/collect/stack-family.ts';
import { templateOf } from '../../engine/definition/definition.ts';
import type { Stack } from '../../engine/state/records.ts';

// This file prepares a stack that failed with rollback off for another deployment.

const WAIT_CONDITION = 'AWS::CloudFormation::WaitCondition';
const LINK_TYPE = /(Association|Attachment)$/;

/** Whether the stack failed with rollback off, so that an update takes up where it stopped. */
export function isKeptFailure({ status }: Stack): boolean {
  return status === 'CREATE_FAILED' || status === 'UPDATE_FAILED';
}

/**
 * A retry makes an instance again if its own CreationPolicy failed. Any other whose bootstrap failed counts as created,
 * so its user data would never run again: a handle would repeat the old failure, or the retry would pass in spite of it.
 * This has the retry make those again too, unless they were there before the failed attempt. Gives their resources.
 */
export function remakeFailedInstances(records: Records, root: Stack): string[] {
  const { engine, services } = records;
  const failed = instancesOf(records, root).filter(
    ({ instance, stack }) =>
      instance.state !== 'terminated' &&
      !wasDeployed(records, stack, instance) &&
      (userDataFailed(records, instance) || failedItsWait(records, stack, instance)),
  );
  for (const { instance, stack } of failed) {
    for (const url of handlesAwaitedFrom(records, instance)) services.waitHandles.forgetFailures(url);
    const own = engine.resources.get(stack.id, instance.logicalId ?? '');
    if (!own) continue;
    // These would have to be replaced, which is refused with rollback off.
    const links = engine.resources
      .list(stack.id)
      .filter(({ type, dependsOn }) => LINK_TYPE.test(type) && dependsOn.includes(own.id));
    for (const record of [own, ...links]) engine.resources.save(stack.id, { ...record, created: false });
  }
  return [...new Set(failed.map(({ resource }) => resource))];
}

function wasDeployed({ engine }: Records, { stableDefinition }: Stack, { logicalId = '' }: Instance): boolean {
  return stableDefinition !== undefined && templateOf(engine, stableDefinition).resourceTypes.has(logicalId);
}

function userDataFailed({ services }: Records, { id }: Instance): boolean {
  return services.guestReports.events(id).some((event) => event.kind === 'cloud-init' && Boolean(event.errors?.length));
}

function failedItsWait(records: Records, stack: Stack, instance: Instance): boolean {
  const failed = records.engine.resources
    .list(stack.id)
    .filter(({ type, status }) => type === WAIT_CONDITION && status === 'CREATE_FAILED');
  const failedHandle = (url: string): boolean => {
    const { signals = [] } = records.services.waitHandles.find(url) ?? {};
    if (signals.some(({ uniqueId, status }) => uniqueId === instance.id && status === 'SUCCESS')) return false;
    // A wait that was only cancelled may still get its signal.
    return (
      signals.some(({ status }) => status === 'FAILURE') ||
      failed.some(({ properties, statusReason }) => properties.Handle === url && !statusReason?.endsWith('cancelled'))
    );
  };
  const targets = [...bootstrapOf(records, instance).signalledResources()];
  return (
    failed.some(({ logicalId }) => targets.includes(logicalId)) ||
    handlesAwaitedFrom(records, instance).some(failedHandle)
  );
}
