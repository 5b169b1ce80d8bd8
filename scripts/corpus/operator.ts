// What a person would have to do by hand, on AWS too, to see a stack deleted.
import { DescribeInstanceAttributeCommand, EC2Client, ModifyInstanceAttributeCommand } from '@aws-sdk/client-ec2';
import {
  DescribeLoadBalancersCommand,
  ElasticLoadBalancingV2Client,
  ModifyLoadBalancerAttributesCommand,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import type { LocalClient } from '../../src/cli/connection/client.ts';
import type { StackListing } from '../../src/protocol/control/control.ts';

/** Lifts the protection of every instance and load balancer against deletion. */
export async function liftProtection(client: LocalClient, region: string): Promise<void> {
  const { endpoint, accessKeyId, secretAccessKey } = client.server;
  const settings = { endpoint, region, credentials: { accessKeyId, secretAccessKey } };
  const [ec2, balancing] = [new EC2Client(settings), new ElasticLoadBalancingV2Client(settings)];
  const stacks = await client.get<StackListing[]>('stacks');
  for (const { id: InstanceId } of stacks.flatMap(({ instances }) => instances)) {
    const query = new DescribeInstanceAttributeCommand({ InstanceId, Attribute: 'disableApiTermination' });
    if (!(await ec2.send(query)).DisableApiTermination?.Value) continue;
    await ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, DisableApiTermination: { Value: false } }));
  }
  const { LoadBalancers = [] } = await balancing.send(new DescribeLoadBalancersCommand());
  const Attributes = [{ Key: 'deletion_protection.enabled', Value: 'false' }];
  for (const { LoadBalancerArn } of LoadBalancers)
    await balancing.send(new ModifyLoadBalancerAttributesCommand({ LoadBalancerArn, Attributes }));
}
