import { bareName } from '../../lib/dns-zones.ts';
import type { GivenRequest } from '../../protocol/control/given.ts';
import { eachGiven, type PreparedGivens, requireSame, type Undo } from '../common/given.ts';
import type { Services } from '../services.ts';
import type { Route53 } from './route53.ts';

/** Prepares the given hosted zones. */
export function prepareGivens(request: GivenRequest, { route53 }: Services): PreparedGivens {
  return { make: (undo) => supplyZones(route53, request, undo), finish: () => route53.published() };
}

function supplyZones(route53: Route53, { region, given }: GivenRequest, undo: Undo): void {
  eachGiven(given.hostedZones, ({ name: id, domain, vpc }) => {
    if (!/^Z[0-9A-Z]{1,31}$/.test(id)) throw new Error('It is not an id such as Z0A1B2C3D.');
    const existing = route53.find(id);
    if (existing) {
      return requireSame('route53 delete-hosted-zone', {
        'the name': [existing.name, bareName(domain)],
        'the VPC': [existing.vpcs[0]?.VPCId ?? 'none', vpc],
      });
    }
    route53.create({ name: domain, callerReference: id, vpcs: vpc ? [{ VPCId: vpc, VPCRegion: region }] : [] }, id);
    undo.push(() => route53.delete(id));
  });
}
