import type { Socket } from 'node:net';
import { messageOf } from '../../lib/host-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { Services } from '../services.ts';
import { MANAGED_POLICIES } from './managed-policies.ts';
import type { Distribution, Policy, VpcOrigin } from './model.ts';

export type CloudFrontServices = Pick<Services, 'context' | 'ec2' | 'loadBalancing' | 'route53'>;

export const VIEWER_PORTS = { http: 80, https: 443 };

/** Distributions, policies and VPC origins, which belong to no region, and the listeners of enabled distributions. */
export class CloudFront {
  readonly distributions: Collection<Distribution>;
  readonly policies: Collection<Policy>;
  readonly vpcOrigins: Collection<VpcOrigin>;

  constructor(readonly services: CloudFrontServices) {
    const { store } = services.context;
    this.distributions = store.collection('cloudfront.distribution');
    this.policies = store.collection('cloudfront.policy');
    this.vpcOrigins = store.collection('cloudfront.vpc-origin');
    services.ec2.reservePublicAddresses(() => this.distributions.all().map(({ address }) => address));
  }

  start(): void {
    for (const distribution of this.distributions.all())
      this.serve(distribution).catch((error: unknown) => this.services.context.log(messageOf(error)));
  }

  policy(id: string): Policy | undefined {
    return MANAGED_POLICIES.find((each) => each.id === id) ?? this.policies.get('', id);
  }

  /** Makes the host's listeners match a stored distribution. */
  async serve(distribution: Distribution): Promise<void> {
    const { compute } = this.services.ec2.dependencies;
    if (!compute) return;
    if (!distribution.config.Enabled) return compute.networks.unpublish(distribution.address);
    const { edgeServers } = await import('./edge.ts');
    const servers = await edgeServers(this, distribution, compute.networks);
    // A deletion or an update that a restarted server resumes may have come in between.
    if (!this.distributions.get('', distribution.id)?.config.Enabled) return;
    const accept = (socket: Socket, port: number): void => {
      if (port === VIEWER_PORTS.https) servers.https.emit('connection', socket);
      else servers.http.emit('connection', socket.resume());
    };
    await compute.networks.publish(distribution.address, Object.values(VIEWER_PORTS), accept);
  }

  async delete(distribution: Distribution): Promise<void> {
    const { id, address, config } = distribution;
    this.distributions.put('', id, { ...distribution, config: { ...config, Enabled: false } });
    await this.services.ec2.dependencies.compute?.networks.unpublish(address);
    this.distributions.delete('', id);
  }
}
