import { randomBytes } from 'node:crypto';
import type { Tag } from '../tags.ts';
import { withPublicAddress } from './elastic-addresses.ts';
import { invalidValue, required } from './errors.ts';
import { newId } from './ids.ts';
import { checkImageId, chooseImage } from './image-catalogue.ts';
import { settingsFrom } from './instance-settings.ts';
import { keyPairNamed } from './key-pairs.ts';
import { type LaunchData, overlay } from './launch-data.ts';
import { type LaunchTemplateReference, launchTemplateData } from './launch-templates.ts';
import type { Instance } from './model.ts';
import { besideInterfaces, place } from './placement.ts';
import type { Region } from './region.ts';
import { checkTags, mergeTags } from './tags.ts';

export interface LaunchRequest {
  /** A second launch with the same token returns the first one's instance. */
  token: string;
  data: LaunchData;
  launchTemplate?: LaunchTemplateReference;
  tags: Tag[];
  stackId?: string;
  logicalId?: string;
  /** Text besides the user data that shows which package manager the instance will use: its stack's Metadata. */
  bootstrapHint?: string;
}

/** A request's own data, over that of its launch template. */
export function effectiveData(region: Region, request: Pick<LaunchRequest, 'data' | 'launchTemplate'>): LaunchData {
  const own = overlay({}, request.data);
  if (own.NetworkInterfaces && own.SubnetId) throw besideInterfaces('subnet ID');
  if (own.NetworkInterfaces && own.PrivateIpAddress) throw besideInterfaces('private IP address');
  return request.launchTemplate ? overlay(launchTemplateData(region, request.launchTemplate), own) : own;
}

export function instanceTags(data: LaunchData, tags: Tag[]): Tag[] {
  const specifications = (data.TagSpecifications ?? []).filter(({ ResourceType }) => ResourceType === 'instance');
  const merged = mergeTags(...specifications.map(({ Tags }) => checkTags(Tags)), tags);
  const unfit = merged.find(({ Key }) => !/^[\w+=,.:@-]+$/.test(Key) || ['.', '..', '_index'].includes(Key));
  if (unfit && data.MetadataOptions?.InstanceMetadataTags === 'enabled') {
    throw invalidValue(
      `'${unfit.Key}' is not a valid tag key. Tag keys must match pattern ([0-9a-zA-Z\\\\-_+=,.@:]{1,255}), and must not be a reserved name ('.', '..', '_index')`,
    );
  }
  return merged;
}

/** Checks a request and stores its instance, held until `Instances.boot`. */
export function launchInstance(
  region: Region,
  request: LaunchRequest,
  imageOverrides: ReadonlyMap<string, string>,
): Instance {
  const { token, stackId, logicalId } = request;
  const earlier = region.instances.list().find((instance) => instance.token === token);
  if (earlier) return earlier;

  const data = effectiveData(region, request);
  const written = required('ImageId', data.ImageId);
  const imageId = imageOverrides.has(written) ? written : checkImageId(written, region.name);
  const placement = place(region, data);
  const settings = settingsFrom(region, { imageId, subnetId: placement.subnetId }, data);
  const keyPair = data.KeyName ? keyPairNamed(region, data.KeyName) : undefined;
  const bootstrap = `${Buffer.from(settings.userData ?? '', 'base64').toString()}\n${request.bootstrapHint ?? ''}`;
  const tags = instanceTags(data, request.tags);
  const instance: Instance = {
    id: newId('i'),
    region: region.name,
    token,
    stackId,
    logicalId,
    state: 'pending',
    launchedAt: Date.now(),
    held: true,
    imageId,
    imageChoice: chooseImage(imageId, bootstrap, imageOverrides),
    key: keyPair && { name: keyPair.name, publicKey: keyPair.publicKey },
    mac: `02${randomBytes(5).toString('hex').replace(/../g, ':$&')}`,
    tags,
    declaredTagKeys: tags.map(({ Key }) => Key),
    ...placement,
    ...settings,
  };
  return region.instances.put(withPublicAddress(region, instance));
}
