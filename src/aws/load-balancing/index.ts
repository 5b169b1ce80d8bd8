import type { Service } from '../service.ts';
import { LoadBalancing } from './load-balancing.ts';
import { classicLoadBalancer } from './resources/classic-load-balancer.ts';
import { listener, listenerRule } from './resources/listener.ts';
import { loadBalancer } from './resources/load-balancer.ts';
import { targetGroup } from './resources/target-group.ts';

export const loadBalancingService: Service<{ loadBalancing: LoadBalancing }> = {
  name: 'elasticloadbalancing',
  create: (context, { ec2 }) => ({ loadBalancing: new LoadBalancing(context, ec2) }),
  start: ({ loadBalancing }) => loadBalancing.start(),
  close: ({ loadBalancing }) => loadBalancing.close(),
  api: async () => (await import('./api/api.ts')).loadBalancingApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::ElasticLoadBalancing::LoadBalancer': classicLoadBalancer,
    'AWS::ElasticLoadBalancingV2::Listener': listener,
    'AWS::ElasticLoadBalancingV2::ListenerRule': listenerRule,
    'AWS::ElasticLoadBalancingV2::LoadBalancer': loadBalancer,
    'AWS::ElasticLoadBalancingV2::TargetGroup': targetGroup,
  },
};
