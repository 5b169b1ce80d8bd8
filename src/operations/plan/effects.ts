import { ASSOCIATION } from '../../bootstrap/documents.ts';
import { GROUP, INSTANCE } from '../../check/machines.ts';
import type { Watchers } from '../../check/plan/watchers.ts';
import type { ChangeDetail, ResourceChange } from '../../engine/state/change-set-store.ts';
import { INIT_KEY } from '../../init/model.ts';
import type { JsonObject } from '../../lib/json.ts';
import type { Effect } from '../../protocol/control/plan.ts';
import { objectOf, textOf } from '../../template/values.ts';

// This file says what a change does to what is running: whether it replaces, interrupts or rolls it.

const STOPS_AN_INSTANCE = [
  'UserData',
  'InstanceType',
  'EbsOptimized',
  'KernelId',
  'RamdiskId',
  'Affinity',
  'HostId',
  'Tenancy',
  'AdditionalInfo',
];
const OUTDATES_A_GROUP = [
  'LaunchConfigurationName',
  'LaunchTemplate',
  'MixedInstancesPolicy',
  'VPCZoneIdentifier',
  'PlacementGroup',
];

export interface Circumstances {
  /** The resource's UpdatePolicy in the new template. */
  updatePolicy: JsonObject;
  watchers: Watchers;
  /** Settles a property that replaces only for some values. Undefined if the type is only recorded. */
  replaces(property: string): boolean | undefined;
  /** Whether a `Snapshot` policy would really keep the data of the deployed resource. */
  snapshotsData: boolean;
}

type Verdict = [effect: Effect, message: string];

export function nameOf({ name, attribute }: ChangeDetail): string {
  return name ?? attribute;
}

/** What a change does to a resource, and so to what runs on it. */
export function effectOf(change: ResourceChange, circumstances: Circumstances): Verdict {
  const { action, type, details, policyAction } = change;
  if (action === 'Add') return ['add', 'It is created.'];
  const snapshot = circumstances.snapshotsData
    ? 'deleted after a snapshot'
    : 'deleted. AWS would keep a snapshot of its data, and Stackyard keeps none';
  if (action === 'Remove') {
    const fates = new Map([
      ['Retain', 'It leaves the stack, and is kept.'],
      ['Snapshot', `It is ${snapshot}.`],
    ]);
    return ['remove', fates.get(policyAction ?? '') ?? 'It is deleted.'];
  }
  const among = (names: string[]): ChangeDetail[] => details.filter((detail) => names.includes(nameOf(detail)));
  const replacing = details.filter(
    (detail) =>
      detail.recreation === 'Always' ||
      (detail.recreation === 'Conditionally' && circumstances.replaces(nameOf(detail))),
  );
  const outdating = type === GROUP ? among(OUTDATES_A_GROUP) : [];
  if (outdating.length > 0 && !replacing.some(({ recreation }) => recreation === 'Always'))
    return groupEffect(circumstances.updatePolicy);
  if (replacing.some(({ evaluation }) => evaluation === 'Static')) {
    const old = /Retain|Snapshot/.exec(textOf(change.after?.UpdateReplacePolicy) ?? '')?.[0];
    return [
      'replace',
      `A new one is created, and the old one is ${old === 'Retain' ? 'kept' : old ? snapshot : 'deleted'}.`,
    ];
  }
  if (replacing.length > 0)
    return ['may-replace', 'It is replaced if a value that it reads from another resource changes.'];
  if (
    type !== GROUP &&
    details.some(
      (detail) => detail.recreation === 'Conditionally' && circumstances.replaces(nameOf(detail)) === undefined,
    )
  ) {
    return ['may-replace', 'AWS replaces it for some values of these properties.'];
  }
  if (type === ASSOCIATION && details.some(({ attribute }) => attribute === 'Properties'))
    return ['update', 'Its document runs again on each of its targets.'];
  const hooks = hooksFired(change, circumstances);
  if (type === INSTANCE && among(STOPS_AN_INSTANCE).length > 0) {
    const isSure = among(STOPS_AN_INSTANCE).some(({ evaluation }) => evaluation === 'Static');
    const stop = `It is stopped and started${isSure ? '' : ' if a value that it reads from another resource changes'}.`;
    return [
      'interrupt',
      [stop, among(['UserData']).length > 0 && 'User data scripts do not run again.', hooks].filter(Boolean).join(' '),
    ];
  }
  if (hooks) return ['cfn-hup', hooks];
  const [before, after] = [change.before, change.after].map((each) =>
    JSON.stringify(objectOf(each?.Metadata)[INIT_KEY]),
  );
  const unseen = among(['Metadata']).length > 0 && before !== after;
  return [
    'update',
    unseen ? 'No cfn-hup hook watches its Init, so running instances stay as they are.' : 'It is changed in place.',
  ];
}

function hooksFired(
  { logicalId, details, before, after }: ResourceChange,
  { watchers }: Circumstances,
): string | undefined {
  if (!details.some(({ attribute }) => attribute === 'Metadata')) return undefined;
  const names = watchers(logicalId, objectOf(before?.Metadata), objectOf(after?.Metadata));
  return names.length > 0 ? `The stack does not wait for cfn-hup, which runs ${names.join(' and ')}.` : undefined;
}

function groupEffect({
  AutoScalingReplacingUpdate: replacing,
  AutoScalingRollingUpdate: rolling,
  AutoScalingInstanceRefresh: refresh,
}: JsonObject): Verdict {
  const isOn = (value: JsonObject[string] | undefined): boolean => textOf(value)?.toLowerCase() === 'true';
  if (isOn(objectOf(replacing).WillReplace))
    return ['roll', 'A whole new group is created, and the old one is deleted once that is ready.'];
  if (refresh !== undefined) return ['roll', 'An instance refresh replaces its instances.'];
  if (rolling === undefined)
    return ['update', 'It has no update policy that rolls, so running instances stay as they are.'];
  const { MaxBatchSize, MinInstancesInService, WaitOnResourceSignals } = objectOf(rolling);
  const waits = isOn(WaitOnResourceSignals) ? ', waiting for each signal' : '';
  return [
    'roll',
    `Its instances are replaced ${textOf(MaxBatchSize) ?? 1} at a time, with at least ${textOf(MinInstancesInService) ?? 0} in service${waits}.`,
  ];
}
