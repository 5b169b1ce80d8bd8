import { bootstrapText, handlesSignalledBy, resourcesSignalledBy } from '../../resources/bootstrap-text.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import type { Parts } from '../parts.ts';

export function bootstrapOf({ engine }: Parts, { stackId = '', logicalId = '', userData = '' }: Instance): string {
  return bootstrapText({ UserData: userData }, engine.resources.get(stackId, logicalId)?.resolved.metadata);
}

/** Whether something in its stack waits for a signal from this instance. */
export function isAwaited(parts: Parts, instance: Instance): boolean {
  const text = bootstrapOf(parts, instance);
  const hasPolicy = (logicalId: string): boolean =>
    parts.engine.resources.get(instance.stackId ?? '', logicalId)?.resolved.creationPolicy !== undefined;
  return (
    [instance.logicalId ?? '', ...resourcesSignalledBy(text)].some(hasPolicy) || handlesSignalledBy(text).length > 0
  );
}

export function owesSignal(parts: Parts, instance: Instance): boolean {
  const reports = parts.services.guestReports.since(instance.id, 0);
  return isAwaited(parts, instance) && !reports.some(({ event }) => event.kind === 'signal' && !event.refusal);
}
