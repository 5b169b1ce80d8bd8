import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../lib/api-error.ts';
import { LAUNCH_TEMPLATE_RULES } from '../../schemas/requests/launches.ts';
import { enforce } from '../../schemas/requests/rules.ts';
import { invalidCombination } from './errors.ts';
import { newId } from './ids.ts';
import { checkUserData } from './launch-data.ts';
import type { LaunchTemplate, LaunchTemplateVersion } from './model.ts';
import type { Region } from './region.ts';

export interface LaunchTemplateReference {
  LaunchTemplateId?: string;
  LaunchTemplateName?: string;
  Version?: string;
}

export const DEFAULT_VERSION = 1;

type Content = Pick<LaunchTemplateVersion, 'data' | 'description'>;

export function createLaunchTemplate(region: Region, name: string, content: Content, id = newId('lt')): LaunchTemplate {
  if (!/^[\w().\-/]{3,128}$/.test(name)) {
    throw new ApiError(
      'InvalidLaunchTemplateName.MalformedException',
      'A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.',
    );
  }
  if (findNamed(region, name)) {
    throw new ApiError('InvalidLaunchTemplateName.AlreadyExistsException', 'Launch template name already in use.');
  }
  return region.launchTemplates.put({ id, name, versions: [newVersion(1, content)], tags: [] });
}

/** Adds a version, unless the latest already holds this. */
export function setLatestVersion(region: Region, id: string, content: Content): LaunchTemplate {
  const template = region.launchTemplates.get(id);
  const { versions } = template;
  if (sameContent(versionOf(template, '$Latest'), content)) return template;
  return region.launchTemplates.update(id, { versions: [...versions, newVersion(versions.length + 1, content)] });
}

export function sameContent(one: Content, other: Content): boolean {
  return (
    one.description === other.description && isDeepStrictEqual(structuredClone(one.data), structuredClone(other.data))
  );
}

export function versionOf({ versions }: LaunchTemplate, name = '$Default'): LaunchTemplateVersion {
  const number = name === '$Latest' ? versions.length : name === '$Default' ? DEFAULT_VERSION : Number(name);
  const version = versions[number - 1];
  if (version) return version;
  throw new ApiError('InvalidLaunchTemplateId.VersionNotFound', `Launch template version ${name} does not exist.`);
}

export function launchTemplateOf(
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

/** EC2 checks little of a template until something is launched from it. */
function newVersion(number: number, { data, description }: Content): LaunchTemplateVersion {
  checkUserData(data.UserData, 'InvalidUserData.Malformed');
  enforce(LAUNCH_TEMPLATE_RULES, { LaunchTemplateData: data });
  return { number, description, createdAt: Date.now(), data };
}
