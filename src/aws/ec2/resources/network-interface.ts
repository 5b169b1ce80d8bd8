import type { Tagged } from '../../common/resources/tags.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import { type InterfaceData, primaryAddress } from '../launch-data.ts';
import { createInterface, deleteInterface, setInterfaceGroups, setSourceDestCheck } from '../network-interfaces.ts';
import { declareTags } from '../tags.ts';
import { noteExtraAddresses } from './launch-notices.ts';
import { ec2Handler } from './lifecycle.ts';

interface Properties extends InterfaceData, Tagged {
  SubnetId: string;
  GroupSet?: string[];
  SourceDestCheck?: boolean;
}

export const networkInterface = ec2Handler<Properties>({
  make: (region, { properties }) => createInterface(region, properties.SubnetId, primaryAddress(properties)).id,

  configure(region, id, resource) {
    const { properties } = resource;
    noteExtraAddresses(resource, properties, ['Properties']);
    setInterfaceGroups(region, id, properties.GroupSet ?? []);
    setSourceDestCheck(region, id, properties.SourceDestCheck ?? true);
    const { privateAddress, vpcId } = declareTags(region.interfaces, id, tagsOf(resource, properties.Tags));
    return { Id: id, VpcId: vpcId, PrimaryPrivateIpAddress: privateAddress, SecondaryPrivateIpAddresses: [] };
  },

  remove: deleteInterface,

  replaces: (_property, previous, next) => primaryAddress(previous) !== primaryAddress(next),
});
