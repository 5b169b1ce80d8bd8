import type { ImageRequest } from '../../compute/compute.ts';
import { ApiError } from '../../protocol/api-error.ts';
import { publicImageParameter, publicImageSystem } from './public-images.ts';
import { titleOf } from './systems.ts';

export interface ImageChoice {
  request: ImageRequest;
  /** Set when this is not known to be the system that the id holds on AWS, saying why. */
  substitution?: string;
}

const USES_YUM = /\b(yum|dnf|amazon-linux-extras)\b/;
const USES_APT = /\b(apt|apt-get|aptitude|dpkg)\b/;

/** We cannot know which images AWS has, so every well-formed id exists. `emi-` ids are Eucalyptus's. */
export function isImageId(text: string): boolean {
  return /^[ae]mi-([0-9a-f]{8}|[0-9a-f]{17})$/i.test(text);
}

/** EC2 itself follows `resolve:ssm:` in the place of an id. */
export function checkImageId(written: string, region: string): string {
  const path = /^resolve:ssm:(.*)/.exec(written)?.[1];
  const imageId = (path && publicImageParameter(path, region)) ?? written;
  if (isImageId(imageId)) return imageId;
  throw new ApiError('InvalidAMIID.Malformed', `Invalid id: "${written}" (expecting "ami-...")`);
}

/** `bootstrap` is the text of what will run on the instance, which is all that tells an unknown image's family. */
export function chooseImage(imageId: string, bootstrap: string, overrides: ReadonlyMap<string, string>): ImageChoice {
  const base = overrides.get(imageId);
  if (base) return { request: { base } };
  const system = publicImageSystem(imageId);
  if (!system) return guessImage(imageId, bootstrap);
  if (system.distribution !== 'amazon-linux')
    return { request: { family: system.distribution, release: system.release } };
  if (system.release === '2023') return { request: { family: 'amazon-linux-2023' } };
  return {
    request: { family: 'stand-in', release: system.release },
    substitution: `${titleOf(system)} cannot boot in a container, so the Amazon Linux stand-in serves for it.`,
  };
}

function guessImage(imageId: string, bootstrap: string): ImageChoice {
  const unknown = `Stackyard does not know what ${imageId} holds`;
  if (USES_APT.test(bootstrap) && !USES_YUM.test(bootstrap)) {
    return {
      request: { family: 'debian' },
      substitution: `${unknown}. Its bootstrap uses apt, so Debian serves for it.`,
    };
  }
  return { request: { family: 'stand-in' }, substitution: `${unknown}, so the Amazon Linux stand-in serves for it.` };
}
