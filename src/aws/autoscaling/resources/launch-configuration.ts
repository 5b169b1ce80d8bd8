import type { Handler } from '../../common/resources/handler.ts';
import { ignored } from '../../common/resources/notices.ts';
import { noteIgnoredLaunchData } from '../../ec2/resources/launch-notices.ts';
import { declarationOf } from '../../ec2/resources/lifecycle.ts';
import type { ConfigurationSettings } from '../launch-configurations.ts';

interface Properties extends ConfigurationSettings {
  LaunchConfigurationName?: string;
  InstanceId?: string;
}

export const launchConfiguration: Handler<Properties> = {
  create(resource, { autoScaling }) {
    const { LaunchConfigurationName, InstanceId, ...settings } = resource.properties;
    const { IamInstanceProfile: _, ...data } = settings;
    noteIgnoredLaunchData(resource, data, ['Properties']);
    if (InstanceId) ignored(resource, 'InstanceId', 'nothing is copied from an instance');
    if (resource.physicalId === undefined) {
      const name = LaunchConfigurationName || resource.generateName(255);
      autoScaling.configurations.create(resource.stack.region, name, settings, declarationOf(resource, ['Properties']));
      resource.identify(name);
    }
    return {};
  },

  // Every property of a launch configuration needs a replacement, so an update has nothing to do.
  update: () => ({}),

  delete: ({ stack, physicalId }, { autoScaling }) => autoScaling.configurations.delete(stack.region, physicalId),

  nameProperty: 'LaunchConfigurationName',
};
