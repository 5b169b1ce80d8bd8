import type { DeployedBootstrap } from '../../bootstrap/deployed.ts';
import type { ImageRequest } from '../../compute/images/images.ts';
import { ApiError } from '../../lib/api-error.ts';
import { type System, titleOf } from '../../schemas/systems.ts';
import type { Instance } from './model.ts';
import { publicImageSystem } from './public-images.ts';
import type { Region } from './region.ts';

// This file checks an image id, and chooses the guest image that boots for it.

export interface ImageChoice {
  request: ImageRequest;
  /** Why the image is a stand-in. It is set when the image is not known to be the system that the id holds on AWS. */
  substitution?: string;
}

/** We cannot know which images AWS has, so every well-formed id exists. `emi-` ids are Eucalyptus's. */
export function isImageId(text: string): boolean {
  return /^[ae]mi-([0-9a-f]{8}|[0-9a-f]{17})$/i.test(text);
}

/** The SSM parameter that stands in the place of an image's id, if one does. EC2 itself follows it. */
export function imageParameterIn(written: string): string | undefined {
  return /^resolve:ssm:(.+)/.exec(written)?.[1];
}

export function checkImageId(written: string, region: Region): string {
  const path = imageParameterIn(written);
  const imageId = path ? region.account.ssmValue(region.name, path) : written;
  if (imageId === undefined) {
    throw new ApiError(
      'SsmInvalidParameter',
      `The following supplied parameters do not exist in the account: ${path}.`,
    );
  }
  if (isImageId(imageId)) return imageId;
  throw new ApiError('InvalidAMIID.Malformed', `Invalid id: "${written}" (expecting "ami-...")`);
}

/** `bootstrap` is read only for an image that we do not know, since nothing else tells its family. */
export function chooseImage(
  { imageId, region }: { imageId: string; region: string },
  bootstrap: () => DeployedBootstrap,
  overrides: ReadonlyMap<string, string>,
): ImageChoice {
  const base = overrides.get(imageId);
  // No OCI reference begins with a slash.
  if (base) return { request: { base, ...(base.startsWith('/') && { isDisk: true }) } };
  const system = publicImageSystem(imageId, region);
  if (!system) return guessImage(imageId, bootstrap());
  const { distribution, release, variant } = system;
  if (distribution !== 'amazon-linux') return { request: { family: distribution, release, variant } };
  if (release === '2023') return { request: { family: 'amazon-linux-2023', variant } };
  return {
    request: { family: 'stand-in', release, variant },
    substitution: `Stackyard has no image of ${titleOf(system)}, so the Amazon Linux stand-in serves for it.`,
  };
}

/** The system that an instance's id is known to hold. A base of the user's own may hold anything. */
export function systemOf({
  imageId,
  region,
  imageChoice,
}: Pick<Instance, 'imageId' | 'region' | 'imageChoice'>): System | undefined {
  return 'base' in imageChoice.request ? undefined : publicImageSystem(imageId, region);
}

/** Names what an instance booted, if that is not known to be the system that its id holds. */
export function substituteOf({ image, imageChoice }: Pick<Instance, 'image' | 'imageChoice'>): string | undefined {
  return (image?.substitution ?? imageChoice.substitution) === undefined ? undefined : image?.description;
}

function guessImage(imageId: string, bootstrap: DeployedBootstrap): ImageChoice {
  const unknown = `Stackyard does not know what ${imageId} holds`;
  if (bootstrap.packageManagers().join() === 'apt') {
    return {
      request: { family: 'debian' },
      substitution: `${unknown}. Its bootstrap uses apt, so Debian serves for it.`,
    };
  }
  return { request: { family: 'stand-in' }, substitution: `${unknown}, so the Amazon Linux stand-in serves for it.` };
}
