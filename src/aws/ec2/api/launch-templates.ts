import type * as Sdk from '@aws-sdk/client-ec2';
import { DescribeLaunchTemplates$, DescribeLaunchTemplateVersions$ } from '@aws-sdk/client-ec2';
import { DEFAULT_VERSION, launchTemplateOf, versionOf } from '../launch-templates.ts';
import { ec2Action, tagSet } from './actions.ts';
import { byIds, select } from './filters.ts';

export const launchTemplateActions = [
  ec2Action<Sdk.DescribeLaunchTemplatesRequest, Sdk.DescribeLaunchTemplatesResult>(
    DescribeLaunchTemplates$,
    (input, region) => {
      const { LaunchTemplateNames = [], LaunchTemplateIds = [] } = input;
      const named = LaunchTemplateNames.map(
        (LaunchTemplateName) => launchTemplateOf(region, { LaunchTemplateName }).id,
      );
      const { page, NextToken } = select(byIds(region.launchTemplates, [...named, ...LaunchTemplateIds]), input, {
        'launch-template-name': (template) => template.name,
      });
      const LaunchTemplates = page.map((template) => ({
        LaunchTemplateId: template.id,
        LaunchTemplateName: template.name,
        CreateTime: new Date(versionOf(template, '1').createdAt),
        DefaultVersionNumber: DEFAULT_VERSION,
        LatestVersionNumber: template.versions.length,
        Tags: tagSet(template),
      }));
      return { LaunchTemplates, NextToken };
    },
  ),

  ec2Action<Sdk.DescribeLaunchTemplateVersionsRequest, Sdk.DescribeLaunchTemplateVersionsResult>(
    DescribeLaunchTemplateVersions$,
    (input, region) => {
      const { Versions = [], MinVersion = 1, MaxVersion = Infinity } = input;
      const template = launchTemplateOf(region, input);
      const named = Versions.length > 0 ? Versions.map((name) => versionOf(template, name)) : template.versions;
      const wanted = named.filter(({ number }) => number >= Number(MinVersion) && number <= Number(MaxVersion));
      const { page, NextToken } = select(wanted.reverse(), input, {
        'image-id': ({ data }) => data.ImageId,
        'instance-type': ({ data }) => data.InstanceType,
        'is-default-version': ({ number }) => number === DEFAULT_VERSION,
      });
      const LaunchTemplateVersions = page.map(({ number, description, createdAt, data }) => ({
        LaunchTemplateId: template.id,
        LaunchTemplateName: template.name,
        VersionNumber: number,
        VersionDescription: description,
        CreateTime: new Date(createdAt),
        DefaultVersion: number === DEFAULT_VERSION,
        LaunchTemplateData: data as Sdk.ResponseLaunchTemplateData,
      }));
      return { LaunchTemplateVersions, NextToken };
    },
  ),
];
