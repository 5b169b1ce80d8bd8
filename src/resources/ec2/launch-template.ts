import type { LaunchData } from '../../services/ec2/launch-data.ts';
import { createLaunchTemplate, setLatestVersion } from '../../services/ec2/launch-templates.ts';
import { declareTags } from '../../services/ec2/tags.ts';
import { noteIgnoredLaunchData } from './launch-notices.ts';
import { ec2Handler, tagsOf } from './lifecycle.ts';

interface Properties {
  LaunchTemplateName?: string;
  LaunchTemplateData: LaunchData;
  TagSpecifications?: LaunchData['TagSpecifications'];
}

export const launchTemplate = ec2Handler<Properties>({
  make(region, resource) {
    const { LaunchTemplateName, LaunchTemplateData } = resource.properties;
    return createLaunchTemplate(region, LaunchTemplateName || resource.generateName(128), LaunchTemplateData).id;
  },

  configure(region, id, resource) {
    const { LaunchTemplateData, TagSpecifications = [] } = resource.properties;
    noteIgnoredLaunchData(resource, LaunchTemplateData, ['Properties', 'LaunchTemplateData']);
    const { versions } = setLatestVersion(region, id, LaunchTemplateData);
    const tags = TagSpecifications.flatMap(({ Tags = [] }) => Tags);
    declareTags(region.launchTemplates, id, tagsOf(resource, tags));
    return { LaunchTemplateId: id, LatestVersionNumber: String(versions.length), DefaultVersionNumber: '1' };
  },

  remove: (region, id) => region.launchTemplates.delete(id),

  nameProperty: 'LaunchTemplateName',
});
