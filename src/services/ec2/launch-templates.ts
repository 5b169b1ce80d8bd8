import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../protocol/api-error.ts';
import { invalidCombination } from './errors.ts';
import { newId } from './ids.ts';
import { checkUserData, type LaunchData } from './launch-data.ts';
import type { LaunchTemplate } from './model.ts';
import type { Region } from './region.ts';

export interface LaunchTemplateReference {
  LaunchTemplateId?: string;
  LaunchTemplateName?: string;
  Version?: string;
}

export function createLaunchTemplate(region: Region, name: string, data: LaunchData): LaunchTemplate {
  if (!/^[\w().\-/]{3,128}$/.test(name)) {
    throw new ApiError(
      'InvalidLaunchTemplateName.MalformedException',
      'A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.',
    );
  }
  if (findNamed(region, name)) {
    throw new ApiError('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
  }
  return region.launchTemplates.put({ id: newId('lt'), name, versions: [checked(data)], tags: [] });
}

/** Adds a version, unless the latest already holds this data. */
export function setLatestVersion(region: Region, id: string, data: LaunchData): LaunchTemplate {
  const template = region.launchTemplates.get(id);
  if (isDeepStrictEqual(structuredClone(template.versions.at(-1)), structuredClone(data))) return template;
  return region.launchTemplates.update(id, { versions: [...template.versions, checked(data)] });
}

export function launchTemplateData(region: Region, reference: LaunchTemplateReference): LaunchData {
  const { versions } = templateOf(region, reference);
  const { Version = '$Default' } = reference;
  const number = Version === '$Latest' ? versions.length : Version === '$Default' ? 1 : Number(Version);
  const data = versions[number - 1];
  if (data) return data;
  throw new ApiError('InvalidLaunchTemplateId.VersionNotFound', `Launch template version ${Version} does not exist.`);
}

function templateOf(
  region: Region,
  { LaunchTemplateId: id, LaunchTemplateName: name }: LaunchTemplateReference,
): LaunchTemplate {
  if (id && !name) return region.launchTemplates.get(id);
  if (id || !name) throw invalidCombination('Either a launch template ID or a launch template name must be specified.');
  const template = findNamed(region, name);
  if (template) return template;
  throw new ApiError(
    'InvalidLaunchTemplateName.NotFoundException',
    `The specified launch template, with template name ${name}, does not exist.`,
  );
}

function findNamed(region: Region, name: string): LaunchTemplate | undefined {
  return region.launchTemplates.list().find((template) => template.name === name);
}

/** EC2 checks little else until something is launched. */
function checked(data: LaunchData): LaunchData {
  checkUserData(data.UserData, 'InvalidUserData.Malformed');
  return data;
}
