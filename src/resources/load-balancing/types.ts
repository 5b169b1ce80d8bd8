import type { Handlers } from '../handler.ts';
import { classicLoadBalancer } from './classic-load-balancer.ts';
import { listener, listenerRule } from './listener.ts';
import { loadBalancer } from './load-balancer.ts';
import { targetGroup } from './target-group.ts';

export const loadBalancingTypes: Handlers = {
  'AWS::ElasticLoadBalancing::LoadBalancer': classicLoadBalancer,
  'AWS::ElasticLoadBalancingV2::Listener': listener,
  'AWS::ElasticLoadBalancingV2::ListenerRule': listenerRule,
  'AWS::ElasticLoadBalancingV2::LoadBalancer': loadBalancer,
  'AWS::ElasticLoadBalancingV2::TargetGroup': targetGroup,
};
