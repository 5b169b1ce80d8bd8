import { randomBytes } from 'node:crypto';
import { DeployedBootstrap } from '../../bootstrap/deployed.ts';
import { ApiError, invalidValue } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { type ImageRoot, imageRootOf, mappedVolumes, USUAL_ROOT } from '../../schemas/requests/block-devices.ts';
import { LAUNCH_RULES, OWN_DATA_RULES } from '../../schemas/requests/launches.ts';
import { enforce } from '../../schemas/requests/rules.ts';
import type { Tag } from '../common/tags.ts';
import { withPublicAddress } from './elastic-addresses.ts';
import { required } from './errors.ts';
import { chooseGuest, type GuestRequest, guestOfDiskImage } from './guest-kind.ts';
import { derivedId, newId } from './ids.ts';
import { checkImageId, chooseImage } from './image-choice.ts';
import { settingsFrom } from './instance-settings.ts';
import { keyPairNamed } from './key-pairs.ts';
import { type LaunchData, overlay } from './launch-data.ts';
import { type LaunchTemplateReference, launchTemplateOf, versionOf } from './launch-templates.ts';
import type { Declaration, Instance } from './model.ts';
import { imageToLaunch, withImageMappings } from './own-images.ts';
import { conflictsWithInterfaces, place } from './placement.ts';
import { isWindowsImage, publicImageSystem } from './public-images.ts';
import type { Region } from './region.ts';
import { isNatImage } from './subnet-plan.ts';
import { checkTags, GROUP_TAG, mergeTags } from './tags.ts';
import { checkMappedSnapshots, createMappedVolumes } from './volume-attachments.ts';
import { checkMappedKeys } from './volume-keys.ts';

export interface LaunchRequest extends GuestRequest {
  /** A second launch with the same token returns the first one's instance. */
  token: string;
  data: LaunchData;
  launchTemplate?: LaunchTemplateReference;
  /** The launch configuration that `data` is from. */
  declaration?: Declaration;
  tags: Tag[];
  /** The tags of the volumes that it is launched with, besides those that its data gives. */
  volumeTags?: Tag[];
  stackId?: string;
  logicalId?: string;
  reservation?: Instance['reservation'];
  /** Its resource's Metadata, as JSON, which may show which package manager the instance will use. */
  bootstrapHint?: string;
  /** Gives the Metadata of its stack's other resources, whose Init it may run. */
  metadataOf?: (logicalId: string) => JsonObject | undefined;
}

/** Returns a request's own data, over that of its launch template. */
export function effectiveData(region: Region, request: Pick<LaunchRequest, 'data' | 'launchTemplate'>): LaunchData {
  const own = overlay({}, request.data);
  if (own.NetworkInterfaces && own.SubnetId) throw conflictsWithInterfaces('subnet ID');
  if (own.NetworkInterfaces && own.PrivateIpAddress) throw conflictsWithInterfaces('private IP address');
  const { launchTemplate } = request;
  return launchTemplate
    ? overlay(versionOf(launchTemplateOf(region, launchTemplate), launchTemplate.Version).data, own)
    : own;
}

export function instanceTags(data: LaunchData, tags: Tag[]): Tag[] {
  const merged = tagsFor('instance', data, tags);
  const unfit = merged.find(({ Key }) => !/^[\w+=,.:@-]+$/.test(Key) || ['.', '..', '_index'].includes(Key));
  if (unfit && data.MetadataOptions?.InstanceMetadataTags === 'enabled') {
    throw invalidValue(
      `'${unfit.Key}' is not a valid tag key. Tag keys must match pattern ([0-9a-zA-Z\\\\-_+=,.@:]{1,255}), and must not be a reserved name ('.', '..', '_index')`,
    );
  }
  return merged;
}

function tagsFor(type: string, { TagSpecifications = [] }: LaunchData, tags: Tag[]): Tag[] {
  const specifications = TagSpecifications.filter(({ ResourceType }) => ResourceType === type);
  return mergeTags(...specifications.map(({ Tags }) => checkTags(Tags)), tags);
}

export function rootOf(imageId: string, regionName: string): ImageRoot | undefined {
  return imageRootOf(publicImageSystem(imageId, regionName), derivedId('snap', imageId));
}

/** Checks a request and stores its instance, held until `Instances.boot`. */
export function launchInstance(
  region: Region,
  request: LaunchRequest,
  imageOverrides: ReadonlyMap<string, string>,
): Instance {
  const earlier = region.instances
    .list()
    .find(({ token, reservation }) => token === request.token && reservation?.index === request.reservation?.index);
  if (earlier) return earlier;
  const instance = draftInstance(region, request, imageOverrides);
  enforce(OWN_DATA_RULES, request.data);
  const own = imageOverrides.has(instance.imageId) ? undefined : region.images.find(instance.imageId);
  const data = withImageMappings(effectiveData(region, request), own);
  const volumeTags = tagsFor('volume', data, request.volumeTags ?? []);
  region.account.checkCapacity(1);
  createMappedVolumes(region, instance, { data, root: own?.root ?? rootOf(instance.imageId, region.name) }, volumeTags);
  return region.instances.put(withPublicAddress(region, instance));
}

/** Builds the instance that a request would launch, for a dry run. */
export function draftInstance(
  region: Region,
  request: LaunchRequest,
  imageOverrides: ReadonlyMap<string, string>,
): Instance {
  const { token, stackId, logicalId, launchTemplate } = request;
  const source = launchTemplate ? launchTemplateOf(region, launchTemplate).declaration : request.declaration;
  const holdsUserData = source && source.stackId === stackId && !(launchTemplate && request.data.UserData);
  const asked = effectiveData(region, request);
  const written = required('ImageId', asked.ImageId);
  const imageId = imageOverrides.has(written) ? written : checkImageId(written, region);
  if (region.account.boots && isWindowsImage(imageId)) {
    throw new ApiError('UnsupportedOperation', `Stackyard boots Linux only, and ${imageId} is a Windows image.`, {
      explanation: 'With --no-boot, a Windows instance is a record like any other.',
    });
  }
  const own = imageOverrides.has(imageId) ? undefined : imageToLaunch(region, imageId);
  const data = withImageMappings(asked, own);
  const { baseImageId } = own ?? {};
  const architecture = (own ?? publicImageSystem(imageId))?.architecture;
  const launch = { data, root: own?.root ?? rootOf(imageId, region.name), architecture, region: region.name };
  try {
    enforce(LAUNCH_RULES, launch);
    checkMappedSnapshots(region, data.BlockDeviceMappings);
    checkMappedKeys(
      region,
      data,
      request.tags.some(({ Key }) => Key === GROUP_TAG),
    );
  } catch (error) {
    throw error instanceof ApiError ? placedInSource(error, request, source) : error;
  }
  const volumes = mappedVolumes(launch);
  const placement = place(region, data);
  const settings = settingsFrom(region, { imageId, baseImageId, subnetId: placement.subnetId }, data);
  const keyPair = data.KeyName ? keyPairNamed(region, data.KeyName) : undefined;
  const bootstrap = bootstrapOf(request, settings.userData, source);
  const dataDevices = volumes.slice(1).map(({ device }) => device);
  const keepsRoot = volumes[0]?.DeleteOnTermination === false;
  const imageChoice = own
    ? { request: { base: imageId, baked: own.contents } }
    : chooseImage({ imageId, region: region.name }, () => bootstrap, imageOverrides);
  // The router sets a NAT image up from inside its guest's network namespace, which only a container has.
  const mayBeNat = !settings.sourceDestCheck && isNatImage({ imageId, imageChoice, userData: settings.userData });
  const guests = mayBeNat && request.guests === 'vm' ? 'auto' : request.guests;
  const tags = instanceTags(data, request.tags);
  return {
    id: newId('i'),
    region: region.name,
    token,
    stackId,
    logicalId,
    reservation: request.reservation,
    launchedFrom: holdsUserData ? { logicalId: source.logicalId, userDataPath: source.userDataPath } : undefined,
    state: 'pending',
    launchedAt: Date.now(),
    held: true,
    imageId,
    baseImageId,
    imageChoice,
    ...(guestOfDiskImage(imageChoice) ??
      chooseGuest(region, { ...request, guests }, { bootstrap, dataDevices, keepsRoot, image: own })),
    key: keyPair && { name: keyPair.name, publicKey: keyPair.publicKey },
    diskGiB: volumes.reduce((sum, { VolumeSize = USUAL_ROOT.gib }) => sum + VolumeSize, 0),
    rootDevice: volumes[0]?.device,
    hadDataVolume: volumes.length > 1,
    mac: `02${randomBytes(5).toString('hex').replace(/../g, ':$&')}`,
    tags,
    declaredTagKeys: tags.map(({ Key }) => Key),
    ...placement,
    ...settings,
  };
}

/** Points a refusal at the launch template or launch configuration that gave the member at fault, if it is the stack's. */
function placedInSource(error: ApiError, request: LaunchRequest, source: Declaration | undefined): ApiError {
  const { code, message, explanation, member = [] } = error;
  const isOwn = !request.declaration && String(member[0]) in overlay({}, request.data);
  if (isOwn || member.length === 0) return error;
  const dataPath = source?.stackId === request.stackId ? source?.userDataPath.slice(0, -1) : undefined;
  return new ApiError(code, message, { explanation, member: dataPath && [...dataPath, ...member] });
}

function bootstrapOf(
  { stackId = '', logicalId, bootstrapHint = '{}', metadataOf }: LaunchRequest,
  userData: string | undefined,
  source: Declaration | undefined,
): DeployedBootstrap {
  const own = JSON.parse(bootstrapHint) as JsonObject;
  return new DeployedBootstrap({
    userData,
    stack: { id: stackId, name: stackId.split('/')[1] ?? '' },
    ownMetadata: [own, source?.metadata ?? {}],
    metadataOf: (each) =>
      each === logicalId ? own : each === source?.logicalId ? source.metadata : metadataOf?.(each),
  });
}
