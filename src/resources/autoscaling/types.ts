import type { Handlers } from '../handler.ts';
import { autoScalingGroup } from './group.ts';
import { launchConfiguration } from './launch-configuration.ts';
import { scalingPolicy } from './scaling-policy.ts';

export const autoScalingTypes: Handlers = {
  'AWS::AutoScaling::AutoScalingGroup': autoScalingGroup,
  'AWS::AutoScaling::LaunchConfiguration': launchConfiguration,
  'AWS::AutoScaling::ScalingPolicy': scalingPolicy,
};
