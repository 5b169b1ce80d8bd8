import { schemaFile } from '../../../schemas/resource-schemas.ts';
import { type Resolver, UNKNOWN } from '../../../template/model.ts';
import { objectOf, own, textOf } from '../../../template/values.ts';
import type { PlannedCase } from '../find-cases.ts';
import { type ResolvedStack, resolveStacks } from '../stack-links.ts';

// This file estimates what a case's pod needs. A guest takes only the memory that it uses, so a large type counts as
// a small one, and a large fleet still fits an ordinary node.

const WITHOUT_GUESTS = { mib: 384, millicores: 250 };
/** The server, Podman and a router. */
const BASE = { mib: 512, millicores: 500 };
const GUEST = { mostMib: 2048, unknownMib: 1024, databaseMib: 512, millicores: 250 };
const MOST = { mib: 8192, millicores: 2000 };

/** A reference gives the logical id, by which a group finds its launch template. */
const RESOLVER: Resolver = { ref: (logicalId) => logicalId, attribute: () => UNKNOWN, importValue: () => UNKNOWN };

interface Guests {
  count: number;
  mib: number;
}

export function requestsOf({ steps }: PlannedCase, boot: boolean): { cpu: string; memory: string } {
  let { mib, millicores } = boot ? BASE : WITHOUT_GUESTS;
  // A case's stacks run together, and each counts with the largest of its versions.
  const largest = new Map<string, Guests>();
  for (const { request } of boot ? steps : []) {
    const guests = resolveStacks(request.file, request.texts, request, RESOLVER).flatMap(guestsOf);
    const total = { count: 0, mib: 0 };
    for (const each of guests) {
      total.count += each.count;
      total.mib += each.count * each.mib;
    }
    if (total.mib > (largest.get(request.name)?.mib ?? 0)) largest.set(request.name, total);
  }
  for (const stack of largest.values()) {
    mib += stack.mib;
    millicores += stack.count * GUEST.millicores;
  }
  return { cpu: `${Math.min(millicores, MOST.millicores)}m`, memory: `${Math.min(mib, MOST.mib)}Mi` };
}

function guestsOf({ resources }: ResolvedStack): Guests[] {
  return [...resources.values()].flatMap(({ type, properties }) => {
    if (type === 'AWS::RDS::DBInstance') return { count: 1, mib: GUEST.databaseMib };
    if (type !== 'AWS::EC2::Instance' && type !== 'AWS::AutoScaling::AutoScalingGroup') return [];

    const mix = objectOf(objectOf(properties.MixedInstancesPolicy).LaunchTemplate);
    const template = objectOf(properties.LaunchTemplate ?? mix.LaunchTemplateSpecification);
    const sourceId = textOf(template.LaunchTemplateId ?? properties.LaunchConfigurationName ?? properties.InstanceId);
    const source = resources.get(sourceId ?? '')?.properties ?? {};
    const override = objectOf(Array.isArray(mix.Overrides) ? mix.Overrides[0] : undefined);
    const [instanceType = ''] = [properties, override, source, objectOf(source.LaunchTemplateData)].flatMap(
      ({ InstanceType }) => textOf(InstanceType) ?? [],
    );
    const listed = own(schemaFile<Record<string, number>>('instance-memory'), instanceType);
    const size = textOf(properties.DesiredCapacity ?? properties.MinSize) ?? '';
    return {
      count: /^\d+$/.test(size) ? Number(size) : 1,
      mib: Math.min(Math.ceil(listed ?? GUEST.unknownMib), GUEST.mostMib),
    };
  });
}
