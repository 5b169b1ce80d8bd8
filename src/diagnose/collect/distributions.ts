import { behaviorsOf } from '../../aws/cloudfront/behaviors.ts';
import type { Distribution } from '../../aws/cloudfront/model.ts';
import { type OriginFault, routeTo } from '../../aws/cloudfront/origins.ts';
import type { Stack } from '../../engine/state/records.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import { originOf } from '../../schemas/requests/distributions.ts';
import { place } from '../causes/place.ts';
import { currentSource, placeOfCulprit, startOf } from './failures.ts';
import type { Sources } from './sources.ts';
import { resourcePath } from './stack-family.ts';

/** What keeps a stack's CloudFront distributions from their origins. AWS calls such a stack complete. */
export async function diagnoseDistributions(sources: Sources, root: Stack): Promise<Diagnosis[]> {
  const { engine, services } = sources;
  const diagnoses: Diagnosis[] = [];
  for (const stack of engine.stacks.family(root)) {
    for (const distribution of services.cloudFront.distributions.all()) {
      const { stackId, logicalId, config } = distribution;
      if (stackId !== stack.id || !config.Enabled) continue;
      for (const [index, { cause, message, culpritId }] of await faultsOf(sources, distribution)) {
        const path = ['Resources', logicalId, 'Properties', 'DistributionConfig', 'Origins', index];
        diagnoses.push({
          resource: resourcePath(engine, stack, logicalId),
          ...place(currentSource(engine, stack), path),
          ...(culpritId && placeOfCulprit(engine, stack, { id: culpritId }, startOf(stack))),
          cause,
          message: engine.redactor.redact(stack.id, `It cannot reach its origin. ${message}`),
        });
      }
    }
  }
  return diagnoses;
}

/** The first fault of each origin that a behaviour uses, by the origin's index. */
async function faultsOf({ compute, services }: Sources, { config }: Distribution): Promise<Map<number, OriginFault>> {
  const faults = new Map<number, OriginFault>();
  for (const behavior of behaviorsOf(config)) {
    const origin = originOf(config, behavior);
    const index = origin ? (config.Origins?.indexOf(origin) ?? 0) : -1;
    if (!compute || !origin || faults.has(index)) continue;
    // A distribution that takes HTTP serves by that, whatever becomes of HTTPS.
    const route = routeTo(services.cloudFront, config, behavior, origin, behavior.ViewerProtocolPolicy !== 'allow-all');
    if ('status' in route) {
      // The distribution's own notice tells of an origin that is not served here.
      if (route.cause !== 'unsupported') faults.set(index, route);
      continue;
    }
    try {
      (await compute.networks.connect(route.vpcId, route.target, route.source)).on('error', () => {}).destroy();
    } catch (error) {
      const { port } = route.target;
      const message = messageOf(error).includes('ECONNREFUSED')
        ? `Nothing listens on port ${port} of ${origin.Id}.`
        : `No answer came from port ${port} of ${origin.Id}, which its security groups open. Look at its subnet's network ACL and routes.`;
      faults.set(index, { status: 502, cause: 'origin-unreachable', message });
    }
  }
  return faults;
}
