import type { Service } from '../service.ts';
import { AutoScaling } from './auto-scaling.ts';
import { autoScalingGroup } from './resources/group.ts';
import { launchConfiguration } from './resources/launch-configuration.ts';
import { lifecycleHook } from './resources/lifecycle-hook.ts';
import { scalingPolicy } from './resources/scaling-policy.ts';

export const autoScalingService: Service<{ autoScaling: AutoScaling }> = {
  name: 'autoscaling',
  create: (context, services) => ({
    autoScaling: new AutoScaling(context, services),
  }),
  start: ({ autoScaling }) => autoScaling.reconciler.start(),
  close: ({ autoScaling }) => autoScaling.close(),
  api: async () => (await import('./api/api.ts')).autoScalingApi,
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::AutoScaling::AutoScalingGroup': autoScalingGroup,
    'AWS::AutoScaling::LaunchConfiguration': launchConfiguration,
    'AWS::AutoScaling::LifecycleHook': lifecycleHook,
    'AWS::AutoScaling::ScalingPolicy': scalingPolicy,
  },
};
