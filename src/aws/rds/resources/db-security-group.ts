import type { Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { Rule, SecurityGroup } from '../../ec2/model.ts';
import type { Region } from '../../ec2/region.ts';
import { ec2Handler } from '../../ec2/resources/lifecycle.ts';
import { ruleFrom } from '../../ec2/resources/rule-properties.ts';
import { createGroup, deleteGroup, setRules } from '../../ec2/security-groups.ts';
import { groupBehind } from '../placement.ts';

interface Ingress {
  CIDRIP?: string;
  EC2SecurityGroupId?: string;
  EC2SecurityGroupName?: string;
  EC2SecurityGroupOwnerId?: string;
}

interface Properties {
  DBSecurityGroupIngress: Ingress | Ingress[];
  EC2VpcId?: string;
}

/** An EC2 group stands for it. Only databases are members, so each rule opens every TCP port. */
export const dbSecurityGroup = ec2Handler<Properties>({
  make(region, resource) {
    const name = resource.generateName(200).toLowerCase();
    const description = `Security group for the DB security group ${name}`;
    createGroup(region, { name: `rds-${name}`, description, vpcId: resource.properties.EC2VpcId });
    return name;
  },

  configure(region, name, resource) {
    const { DBSecurityGroupIngress, EC2VpcId } = resource.properties;
    if (!EC2VpcId) {
      const message =
        'DB security groups went with EC2-Classic, so AWS may refuse this. Here it guards a database in the default VPC.';
      resource.notice({ kind: 'lenient', name: 'db-security-group', message, path: ['Type'] });
    }
    const { id, rules } = groupNamed(region, name);
    const own = [DBSecurityGroupIngress]
      .flat()
      .map((each): Rule => ({ ...ruleOf(region, resource, each), origin: 'inline' }));
    setRules(region, id, [...rules.filter(({ origin }) => origin !== 'inline'), ...own]);
    return { Id: name };
  },

  remove: (region, name) => deleteGroup(region, groupNamed(region, name).id),
});

export const dbSecurityGroupIngress = ec2Handler<Ingress & { DBSecurityGroupName: string }>({
  make: (_, resource) => resource.generateName(255),

  configure(region, id, resource) {
    const rule = { ...ruleOf(region, resource, resource.properties), id };
    const { id: groupId } = groupNamed(region, resource.properties.DBSecurityGroupName);
    removeRule(region, id);
    setRules(region, groupId, [...region.groups.get(groupId).rules, rule]);
    return { Id: id };
  },

  remove: removeRule,
});

function ruleOf(region: Region, resource: Resource<unknown>, ingress: Ingress): Rule {
  return ruleFrom(region, resource, 'ingress', {
    IpProtocol: 'tcp',
    FromPort: 0,
    ToPort: 65_535,
    CidrIp: ingress.CIDRIP,
    SourceSecurityGroupId: ingress.EC2SecurityGroupId || ingress.EC2SecurityGroupName,
    SourceSecurityGroupOwnerId: ingress.EC2SecurityGroupOwnerId,
  });
}

function removeRule(region: Region, ruleId: string): void {
  const group = region.groups.list().find(({ rules }) => rules.some(({ id }) => id === ruleId));
  if (group) region.groups.update(group.id, { rules: group.rules.filter(({ id }) => id !== ruleId) });
}

function groupNamed(region: Region, name: string): SecurityGroup {
  const id = groupBehind(region, name);
  if (id) return region.groups.get(id);
  throw new ApiError('InvalidDBSecurityGroup.NotFound', `DBSecurityGroup not found: ${name}`);
}
