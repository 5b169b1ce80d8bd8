import { ResourceFailure } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Direction, SecurityGroup } from '../model.ts';
import type { Region } from '../region.ts';
import { resolveGroup, setRules } from '../security-groups.ts';
import { ec2Handler } from './lifecycle.ts';
import { type RuleProperties, ruleFrom } from './rule-properties.ts';

type Properties = RuleProperties & { GroupId?: string; GroupName?: string };

function groupOf(region: Region, { GroupId, GroupName }: Properties): SecurityGroup {
  if (GroupId) return region.groups.get(GroupId);
  if (GroupName) return resolveGroup(region, GroupName);
  throw new ResourceFailure('Exactly one of GroupName and GroupId must be specified');
}

/** Builds the handler of SecurityGroupIngress or SecurityGroupEgress, which differ only in direction. */
export function securityGroupRule(direction: Direction): Handler<Properties> {
  return ec2Handler<Properties>({
    make(region, resource) {
      const group = groupOf(region, resource.properties);
      const rule = ruleFrom(region, resource, direction, resource.properties);
      const kept = group.rules.filter(
        (other) => !(direction === 'egress' && other.direction === 'egress' && other.origin === 'default'),
      );
      setRules(region, group.id, [...kept, rule]);
      return rule.id;
    },

    configure(region, id, resource, previous) {
      if (previous) {
        const group = groupOf(region, resource.properties);
        const changed = { ...ruleFrom(region, resource, direction, resource.properties), id };
        setRules(
          region,
          group.id,
          group.rules.map((rule) => (rule.id === id ? changed : rule)),
        );
      }
      return { Id: id };
    },

    remove(region, id, properties) {
      const group = groupOf(region, properties);
      region.groups.update(group.id, { rules: group.rules.filter((rule) => rule.id !== id) });
    },
  });
}
