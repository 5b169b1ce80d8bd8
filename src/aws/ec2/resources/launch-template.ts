import { ResourceFailure } from '../../../engine/contract.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import type { LaunchData } from '../launch-data.ts';
import {
  createLaunchTemplate,
  DEFAULT_VERSION,
  type LaunchTemplateReference,
  setLatestVersion,
} from '../launch-templates.ts';
import { declareTags } from '../tags.ts';
import { noteIgnoredLaunchData } from './launch-notices.ts';
import { declarationOf, ec2Handler } from './lifecycle.ts';

interface Properties {
  LaunchTemplateName?: string;
  LaunchTemplateData: LaunchData;
  VersionDescription?: string;
  TagSpecifications?: LaunchData['TagSpecifications'];
}

const DATA_PATH = ['Properties', 'LaunchTemplateData'];

export const launchTemplate = ec2Handler<Properties>({
  make(region, resource) {
    const { LaunchTemplateName, LaunchTemplateData: data, VersionDescription: description } = resource.properties;
    return createLaunchTemplate(region, LaunchTemplateName || resource.generateName(128), { data, description }).id;
  },

  configure(region, id, resource) {
    const { LaunchTemplateData: data, VersionDescription: description, TagSpecifications = [] } = resource.properties;
    noteIgnoredLaunchData(resource, data, DATA_PATH);
    const { versions } = setLatestVersion(region, id, { data, description });
    region.launchTemplates.update(id, { declaration: declarationOf(resource, DATA_PATH) });
    const tags = TagSpecifications.flatMap(({ Tags = [] }) => Tags);
    declareTags(region.launchTemplates, id, tagsOf(resource, tags));
    return {
      LaunchTemplateId: id,
      LatestVersionNumber: String(versions.length),
      DefaultVersionNumber: String(DEFAULT_VERSION),
    };
  },

  remove: (region, id) => region.launchTemplates.delete(id),

  nameProperty: 'LaunchTemplateName',
});

/** Refuses `$Latest` and `$Default`, which EC2 accepts as versions and CloudFormation does not. */
export function requireVersionNumber(reference: LaunchTemplateReference | undefined, property: string): void {
  if (reference?.Version !== '$Latest' && reference?.Version !== '$Default') return;
  throw new ResourceFailure('CloudFormation does not support using $Latest or $Default for LaunchTemplate version.', {
    explanation: "Give a version's number, such as the launch template's attribute LatestVersionNumber.",
    path: ['Properties', property],
  });
}
