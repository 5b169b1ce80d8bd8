import { type Fault, sentences } from '../../bootstrap/fault.ts';
import { isKnown } from '../../bootstrap/text.ts';
import { placeOf, type Traced } from '../../bootstrap/traced.ts';
import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { imageAt } from '../../schemas/image-parameters.ts';
import { imageRootOf } from '../../schemas/requests/block-devices.ts';
import { DISTRIBUTION_RULES, ORIGIN_REQUEST_POLICY_RULES } from '../../schemas/requests/distributions.ts';
import { GROUP_RULES, HOOK_RULES } from '../../schemas/requests/groups.ts';
import {
  LAUNCH_RULES,
  LAUNCH_TEMPLATE_RULES,
  type LaunchOptions,
  OWN_DATA_RULES,
} from '../../schemas/requests/launches.ts';
import type { RequestRule } from '../../schemas/requests/rules.ts';
import { POLICY_RULES } from '../../schemas/requests/scaling-policies.ts';
import { ATTACHMENT_RULES, VOLUME_RULES } from '../../schemas/requests/volumes.ts';
import { conformProperties } from '../../template/properties.ts';
import { mapChildren, objectOf, own, textOf } from '../../template/values.ts';
import { refusalsOf } from '../finding.ts';
import { GROUP, INSTANCE } from '../machines.ts';
import type { Stack } from '../stack.ts';
import { STILL_A_REFERENCE } from '../unknowns.ts';

// This file holds a template's properties to the rules that EC2, Auto Scaling and CloudFront apply to their requests.

const LAUNCH_TEMPLATE = 'AWS::EC2::LaunchTemplate';
const LAUNCH_CONFIGURATION = 'AWS::AutoScaling::LaunchConfiguration';

/** The rules that take a resource's properties as they are. */
const RULES_BY_TYPE: Record<string, RequestRule<never>[]> = {
  'AWS::AutoScaling::ScalingPolicy': POLICY_RULES,
  'AWS::CloudFront::Distribution': DISTRIBUTION_RULES,
  'AWS::CloudFront::OriginRequestPolicy': ORIGIN_REQUEST_POLICY_RULES,
  'AWS::EC2::Volume': VOLUME_RULES,
  'AWS::EC2::VolumeAttachment': ATTACHMENT_RULES,
  [GROUP]: GROUP_RULES,
  'AWS::AutoScaling::LifecycleHook': HOOK_RULES,
  [INSTANCE]: OWN_DATA_RULES,
  [LAUNCH_CONFIGURATION]: [],
  [LAUNCH_TEMPLATE]: LAUNCH_TEMPLATE_RULES,
};

const UNDECIDED = new Error('A rule read a value that is not known before a deployment.');

/** Finds the requests that are refused whatever the account holds, at places that have no fault yet. */
export function requestFaults(stack: Stack, earlier: Fault[]): Fault[] {
  const taken = new Set(earlier.flatMap(({ place, certain }) => (certain ? place.path.join('/') : [])));
  return [...stack.resources.keys()].flatMap((logicalId) => {
    const type = stack.typeOf(logicalId) ?? '';
    const rules = own(RULES_BY_TYPE, type);
    const written = rules && stack.valueAt(logicalId, 'Properties');
    const properties = written && typed(type, written);
    if (!rules || !written || !properties) return [];
    const faults = (some: RequestRule<never>[], request: object, below: JsonPath, certain: boolean): Fault[] =>
      some.flatMap((rule) => {
        const error = decide(rule, request);
        if (!error) return [];
        const place = placeOf(written, [...below, ...(error.member ?? [])]);
        if (taken.has(place.path.join('/'))) return [];
        return { rule: 'service-rule', place, message: sentences(error.message, error.explanation), certain };
      });

    const refused = faults(rules, guarded(properties), [], true);
    if (![INSTANCE, LAUNCH_TEMPLATE, LAUNCH_CONFIGURATION].includes(type)) return refused;
    const below = type === LAUNCH_TEMPLATE ? ['LaunchTemplateData'] : [];
    const data = guarded(
      type === LAUNCH_TEMPLATE ? objectOf(properties.LaunchTemplateData) : properties,
    ) as LaunchOptions;
    const image = imageOf(stack, stack.valueAt(logicalId, 'Properties', ...below, 'ImageId'));
    const isWhole = type !== INSTANCE || properties.LaunchTemplate === undefined;
    const launch = {
      data,
      root: isWhole ? imageRootOf(image, 'snap-...') : undefined,
      architecture: image?.architecture,
      region: stack.inputs.region,
    };
    return [
      ...refused,
      ...faults(LAUNCH_RULES, launch, below, type === INSTANCE || isSurelyLaunched(stack, logicalId)),
    ];
  });
}

function decide(rule: RequestRule<never>, request: object): ReturnType<RequestRule<never>> {
  try {
    return rule(request as never);
  } catch (error) {
    if (error === UNDECIDED) return undefined;
    throw error;
  }
}

/** Converts properties to their schema's types. What the schema refuses has a finding already. */
function typed(type: string, { json }: Traced): JsonObject | undefined {
  const masked = (value: Json): Json =>
    typeof value === 'string' && !isKnown(value) ? STILL_A_REFERENCE : mapChildren(value, masked);
  let properties: JsonObject | undefined;
  if (isJsonObject(json)) refusalsOf(() => (properties = conformProperties(type, objectOf(masked(json)))));
  return properties;
}

/** Returns a view of a value in which reading an unknown member throws. */
function guarded(value: object): object {
  return new Proxy(value, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      if (member === STILL_A_REFERENCE) throw UNDECIDED;
      return typeof member === 'object' && member !== null ? guarded(member) : member;
    },
  });
}

/** Returns the public image that an ImageId names by its SSM parameter. */
function imageOf(stack: Stack, imageId: Traced | undefined): ReturnType<typeof imageAt> {
  const parameter = textOf(objectOf(imageId?.written).Ref);
  const source = parameter === undefined ? textOf(imageId?.written) : own(stack.inputs.parameters, parameter);
  return imageAt(source?.replace(/^(?:\{\{)?resolve:ssm:([^:}]*).*$/, '$1') ?? '');
}

/** A group tries its launch template as it is created, and its launch configuration only when it needs an instance. */
function isSurelyLaunched(stack: Stack, sourceId: string): boolean {
  const names = (groupId: string, property: string): boolean =>
    stack.usesIn(stack.valueAt(groupId, 'Properties', property)).some(({ name }) => name === sourceId);
  return stack
    .ofType(GROUP)
    .some(
      (id) =>
        names(id, 'LaunchTemplate') ||
        (names(id, 'LaunchConfigurationName') && Number(stack.textAt(id, 'Properties', 'MinSize')) > 0),
    );
}
