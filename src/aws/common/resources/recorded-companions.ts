// What AWS makes along with a resource that we only record. It really exists here, because real resources use it.
import { hash, randomUUID } from 'node:crypto';
import type { Attributes, Resource } from '../../../engine/contract.ts';
import { type JsonObject, listOf } from '../../../lib/json.ts';
import { availabilityZonesOf } from '../../../lib/regions.ts';
import { objectOf, textOf } from '../../../template/values.ts';
import { INSPECTION_TYPE, putEndpoint } from '../../ec2/endpoints.ts';
import { derivedId } from '../../ec2/ids.ts';
import { defaultRules } from '../../ec2/security-group-rules.ts';
import { createGroup, deleteGroup } from '../../ec2/security-groups.ts';
import { declareTags } from '../../ec2/tags.ts';
import { randomPassword } from '../../secrets/passwords.ts';
import { addVersion } from '../../secrets/versions.ts';
import type { Services } from '../../services.ts';
import { type Tagged, tagsOf } from './tags.ts';

type Recorded = Pick<Resource<JsonObject>, 'stack' | 'physicalId' | 'properties'>;

/** Both steps are safe to run twice, because what they make is named after the resource. */
interface Companion {
  make(resource: Resource<JsonObject>, services: Services): Promise<Attributes>;
  remove(resource: Recorded, services: Services): Promise<void>;
}

const groupIdOf = ({ stack, physicalId }: Recorded): string => derivedId('sg', `${stack.id} ${physicalId}`);

/** A cluster's security group admits its own members. */
const clusterGroup: Companion = {
  make: (resource, { ec2 }) =>
    ec2.change(resource.stack.region, (region) => {
      const id = groupIdOf(resource);
      if (!region.groups.find(id)) {
        const [subnetId] = listOf(objectOf(resource.properties.ResourcesVpcConfig).SubnetIds);
        const { vpcId } = region.subnets.get(textOf(subnetId) ?? '');
        const name = `eks-cluster-sg-${resource.physicalId}-${id.slice(-8)}`;
        createGroup(region, { name, description: 'The security group of an EKS cluster', vpcId }, id);
        region.groups.update(id, { rules: defaultRules(id) });
      }
      return { ClusterSecurityGroupId: id };
    }),
  remove: (resource, { ec2 }) =>
    ec2.change(resource.stack.region, (region) => {
      if (region.groups.find(groupIdOf(resource))) deleteGroup(region, groupIdOf(resource));
    }),
};

const endpointIdOf = ({ physicalId }: Recorded, zone: string): string =>
  `vpce-0${hash('sha256', `${physicalId} ${zone}`).slice(0, 16)}`;

/** A firewall has an endpoint in each of its subnets. One that is attached to a transit gateway has only their ids. */
const firewallEndpoints: Companion = {
  make: (resource, { ec2 }) =>
    ec2.change(resource.stack.region, (region) => {
      const subnets = listOf(resource.properties.SubnetMappings).map((each) =>
        region.subnets.get(textOf(objectOf(each).SubnetId) ?? ''),
      );
      const allZones = availabilityZonesOf(region.name);
      const zones = subnets.length > 0 ? subnets.map(({ zone }) => zone) : allZones;
      for (const zone of allZones) if (!zones.includes(zone)) region.endpoints.delete(endpointIdOf(resource, zone));
      for (const { id, vpcId, zone } of subnets)
        putEndpoint(
          region,
          { VpcId: vpcId, VpcEndpointType: INSPECTION_TYPE, SubnetIds: [id] },
          endpointIdOf(resource, zone),
        );
      return { EndpointIds: zones.map((zone) => `${zone}:${endpointIdOf(resource, zone)}`) };
    }),
  remove: (resource, { ec2 }) =>
    ec2.change(resource.stack.region, (region) => {
      for (const zone of availabilityZonesOf(region.name)) region.endpoints.delete(endpointIdOf(resource, zone));
    }),
};

/** No attribute gives an endpoint service's name, so templates have a provider ask EC2 for it. */
const endpointService: Companion = {
  make: (resource, { ec2 }) =>
    ec2.change(resource.stack.region, ({ endpointServices }) => {
      const { physicalId: id = '', properties } = resource;
      const arnsIn = (name: string): string[] => listOf(properties[name]).map(String);
      endpointServices.put({
        tags: [],
        ...endpointServices.find(id),
        id,
        acceptanceRequired: textOf(properties.AcceptanceRequired) !== 'false',
        gatewayBalancerArns: arnsIn('GatewayLoadBalancerArns'),
        networkBalancerArns: arnsIn('NetworkLoadBalancerArns'),
      });
      declareTags(endpointServices, id, tagsOf(resource, (properties as Tagged).Tags));
      return {};
    }),
  remove: ({ stack, physicalId = '' }, { ec2 }) =>
    ec2.change(stack.region, ({ endpointServices }) => endpointServices.delete(physicalId)),
};

/** The secret in which a service keeps a cluster's password, if `property` asks it to. */
function masterSecret(prefix: string, property: string, attribute: string): Companion {
  const nameOf = ({ stack, physicalId }: Recorded): string =>
    `${prefix}${hash('sha256', `${stack.id} ${physicalId}`).slice(0, 32)}`;
  return {
    async make(resource, { secrets }) {
      const { stack, properties } = resource;
      if (textOf(properties[property]) !== 'true') return {};
      let secret = secrets.find(stack.region, nameOf(resource));
      if (!secret) {
        secret = secrets.draft(stack.region, nameOf(resource));
        const password = randomPassword({ PasswordLength: 28, ExcludePunctuation: true });
        addVersion(secret, randomUUID(), { text: JSON.stringify({ username: properties.MasterUsername, password }) });
        secrets.save(secret);
      }
      return { [attribute]: secret.arn };
    },
    async remove(resource, { secrets }) {
      const secret = secrets.find(resource.stack.region, nameOf(resource));
      if (secret) secrets.destroy(secret);
    },
  };
}

export const COMPANIONS = new Map([
  ['AWS::EC2::VPCEndpointService', endpointService],
  ['AWS::EKS::Cluster', clusterGroup],
  ['AWS::NetworkFirewall::Firewall', firewallEndpoints],
  ['AWS::RDS::DBCluster', masterSecret('rds!cluster-', 'ManageMasterUserPassword', 'MasterUserSecret.SecretArn')],
  ['AWS::Redshift::Cluster', masterSecret('redshift!', 'ManageMasterPassword', 'MasterPasswordSecretArn')],
]);
