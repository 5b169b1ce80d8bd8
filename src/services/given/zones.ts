import type { GivenRequest } from '../../protocol/given.ts';
import { bareName } from '../../protocol/zones.ts';
import type { Route53 } from '../route53/route53.ts';
import { eachGiven, requireSame } from './conflict.ts';

export function supplyZones(route53: Route53, { region, given }: GivenRequest, undo: (() => void)[]): void {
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
