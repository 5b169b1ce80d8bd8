import type { Tagged } from '../../common/resources/tags.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import type { Direction, Rule } from '../model.ts';
import { ruleKey } from '../security-group-rules.ts';
import { createGroup, deleteGroup, resolveGroup, setRules } from '../security-groups.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';
import { type RuleProperties, ruleFrom } from './rule-properties.ts';

interface Properties extends Tagged {
  GroupDescription: string;
  GroupName?: string;
  VpcId?: string;
  SecurityGroupIngress?: RuleProperties[];
  SecurityGroupEgress?: RuleProperties[];
}

export const securityGroup = ec2Handler<Properties>({
  make(region, resource) {
    const { GroupName, GroupDescription: description, VpcId: vpcId } = resource.properties;
    const group = createGroup(region, { name: GroupName || resource.generateName(255), description, vpcId });
    // Without a VpcId, Ref gives the name, which is what an instance's SecurityGroups takes.
    return vpcId ? group.id : group.name;
  },

  configure(region, nameOrId, resource) {
    const { SecurityGroupIngress = [], SecurityGroupEgress = [], Tags } = resource.properties;
    const { id, vpcId, rules } = resolveGroup(region, nameOrId);
    const inline = (direction: Direction, list: RuleProperties[]): Rule[] =>
      list.map((each) => ({ ...ruleFrom(region, resource, direction, each), origin: 'inline' }));
    // The first egress rule removes the default rule that lets everything out, and it never comes back.
    const kept = rules.filter(({ origin }) => !origin || (origin === 'default' && SecurityGroupEgress.length === 0));
    const own = [...inline('ingress', SecurityGroupIngress), ...inline('egress', SecurityGroupEgress)];
    setRules(region, id, [...kept, ...own]);
    region.groups.update(id, { inlineKeys: own.map(ruleKey) });
    declareTags(region.groups, id, tagsOf(resource, Tags));
    return { GroupId: id, Id: nameOrId, VpcId: vpcId };
  },

  remove: (region, nameOrId) => deleteGroup(region, resolveGroup(region, nameOrId).id),

  nameProperty: 'GroupName',
});
