import { defineApi } from '../../../api/service-api.ts';
import { addressActions } from './addresses.ts';
import { catalogueActions } from './catalogue.ts';
import { endpointActions } from './endpoints.ts';
import { gatewayActions } from './gateways.ts';
import { imageActions } from './images.ts';
import { instanceAttributeActions } from './instance-attributes.ts';
import { instanceActions } from './instances.ts';
import { keyPairActions } from './key-pairs.ts';
import { launchTemplateActions } from './launch-templates.ts';
import { natGatewayActions } from './nat-gateways.ts';
import { networkAclActions } from './network-acls.ts';
import { networkInterfaceActions } from './network-interfaces.ts';
import { routeTableActions } from './route-tables.ts';
import { runInstances } from './run-instances.ts';
import { securityGroupActions } from './security-groups.ts';
import { subnetActions } from './subnets.ts';
import { tagActions } from './tags.ts';
import { volumeActions } from './volumes.ts';
import { vpcActions } from './vpcs.ts';

export const ec2Api = defineApi({
  name: 'ec2',
  protocol: 'ec2-query',
  version: '2016-11-15',
  xmlNamespace: 'http://ec2.amazonaws.com/doc/2016-11-15/',
  actions: [
    ...addressActions,
    ...catalogueActions,
    ...endpointActions,
    ...gatewayActions,
    ...imageActions,
    ...instanceActions,
    ...instanceAttributeActions,
    ...keyPairActions,
    ...launchTemplateActions,
    ...natGatewayActions,
    ...networkAclActions,
    ...networkInterfaceActions,
    ...routeTableActions,
    runInstances,
    ...securityGroupActions,
    ...subnetActions,
    ...tagActions,
    ...volumeActions,
    ...vpcActions,
  ],
});
