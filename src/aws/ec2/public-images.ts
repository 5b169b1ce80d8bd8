// This file stands in for AWS's public images: it makes up their ids and names, and reads a system back from an id.
import { hash } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import {
  CODE_NAMES,
  holdsUnknownImage,
  imageAt,
  isOfCompleteFamily,
  isWindowsPath,
  type PublicImage,
  ubuntuUsesGp3,
} from '../../schemas/image-parameters.ts';
import type { Distribution } from '../../schemas/systems.ts';

// An id is `ami-0`, then a digit each for the distribution and architecture, four for the release, four that tell
// paths and regions apart, and six that check the rest. The architecture's digit is 2 higher for an extended image.
// Stored stacks hold these ids, and another id would replace their instances: only append to the list.
const DISTRIBUTIONS: Distribution[] = ['amazon-linux', 'ubuntu', 'debian'];
/** The extended families whose ids say so. The others' are told by their paths, as the minimal and ECS images' are. */
const MARKED_FAMILIES = /^\/aws\/service\/(deeplearning|neuron)\//;

/** Our images are not dated builds, but names hold a date and clients sort by it. */
export const IMAGE_DATE = '2025-01-01T00:00:00.000Z';
const DAY = IMAGE_DATE.slice(0, 10).replaceAll('-', '');

/**
 * Returns the value of a parameter below `/aws/service/`, or undefined if AWS has no such parameter. It throws where we
 * cannot tell.
 */
export function publicImageParameter(path: string, region: string): string | undefined {
  const value = idAt(path, region) ?? detailAt(path, region);
  if (value !== undefined || !path.startsWith('/aws/service/') || isOfCompleteFamily(path)) return value;
  throw new ApiError('UnsupportedOperation', `Stackyard does not know whether AWS has the public parameter ${path}.`, {
    explanation: "Check the path's spelling. If it is right, give the value itself, such as any image id.",
  });
}

function idAt(path: string, region: string): string | undefined {
  if (isWindowsPath(path)) {
    const body = `e${hash('sha256', `${region} ${path}`).slice(0, 9)}`;
    return `ami-0${body}${checkDigits(body)}`;
  }
  if (holdsUnknownImage(path)) return `ami-0f${hash('sha256', `${region} ${path}`).slice(0, 15)}`;
  const image = imageAt(path);
  if (!image) return undefined;
  const body = [
    DISTRIBUTIONS.indexOf(image.distribution),
    (image.architecture === 'arm64' ? 1 : 0) + (MARKED_FAMILIES.test(path) ? 2 : 0),
    image.release.replace('.', '').padStart(4, '0'),
    pathDigits(path, region),
  ].join('');
  return `ami-0${body}${checkDigits(body)}`;
}

/** Whether an id is one that `publicImageParameter` gave for Windows. */
export function isWindowsImage(imageId: string): boolean {
  const body = imageId.slice('ami-0'.length, -6);
  return body.startsWith('e') && imageId === `ami-0${body}${checkDigits(body)}`;
}

/** ECS and EKS keep further keys beside `image_id`, and all of them as JSON in the parameter above those. */
function detailAt(path: string, region: string): string | undefined {
  const build = /^(.*\/bottlerocket\/.*\/([^/]+))\/image_version$/.exec(path);
  if (build && holdsUnknownImage(`${build[1]}/image_id`)) return build[2] === 'latest' ? '1.30.0-00000000' : build[2];
  if (!/^\/aws\/service\/e[ck]s\//.test(path)) return undefined;
  const whole = detailsOf(path, region);
  if (whole) return JSON.stringify(whole);
  const slash = path.lastIndexOf('/');
  const entries = Object.entries(detailsOf(path.slice(0, slash), region) ?? {});
  return entries.find(([key]) => key === path.slice(slash + 1))?.[1].toString();
}

function detailsOf(folder: string, region: string): Record<string, string | number> | undefined {
  const [image, image_id] = [imageAt(`${folder}/image_id`), idAt(`${folder}/image_id`, region)];
  if (!image || !image_id) return undefined;
  const kubernetes = /\/eks\/optimized-ami\/([\d.]+)/.exec(folder)?.[1];
  if (kubernetes) {
    const image_name = `amazon-eks-node-${kubernetes}-v${DAY}`;
    return { schema_version: '2', image_id, image_name, release_version: `${kubernetes}.0-${DAY}` };
  }
  return {
    schema_version: 1,
    image_id,
    image_name: imageNameOf(image),
    image_version: `${image.release}.0.${DAY}`,
    source_image_name: imageNameOf({ ...image, variant: 'minimal' }),
    os: image.release === '1' ? 'Amazon Linux' : `Amazon Linux ${image.release}`,
    ecs_agent_version: '1.89.2',
    ecs_runtime_version: 'Docker version 25.0.6',
  };
}

/**
 * Returns the image behind an id that `publicImageParameter` gave. Without its region, or if its path names a dated
 * build, a minimal or ECS image is taken for the standard one.
 */
export function publicImageSystem(imageId: string, region?: string): PublicImage | undefined {
  const body = imageId.slice('ami-0'.length, -6);
  const distribution = DISTRIBUTIONS[Number(body[0])];
  if (!distribution || imageId !== `ami-0${body}${checkDigits(body)}`) return undefined;
  const digits = body.slice(2, 6);
  const image: PublicImage = {
    distribution,
    release: distribution === 'ubuntu' ? `${digits.slice(0, 2)}.${digits.slice(2)}` : String(Number(digits)),
    variant: Number(body[1]) >= 2 ? 'extended' : 'standard',
    architecture: Number(body[1]) % 2 === 1 ? 'arm64' : 'x86_64',
  };
  if (region === undefined || image.variant === 'extended') return image;
  const path = variantPathsOf(image)
    .map((each) => `/aws/service/${each}`)
    .find((each) => pathDigits(each, region) === body.slice(6) && idAt(each, region) === imageId);
  return (path === undefined ? undefined : imageAt(path)) ?? image;
}

/** The paths at which the newest variants of a release may be. Not all of them exist. */
function variantPathsOf({ distribution, release, architecture }: PublicImage): string[] {
  if (distribution === 'debian') return [];
  const kubernetes = Array.from({ length: 20 }, (_, index) => `1.${21 + index}`);
  if (distribution === 'ubuntu') {
    const names = [release, codeNameOf(release) ?? release];
    const rest = `/stable/current/${portOf(architecture)}/hvm/ebs-gp${ubuntuUsesGp3(release) ? 3 : 2}/ami-id`;
    return [
      ...joined('canonical/ubuntu/', ['server-minimal/', 'pro-minimal/'], names, rest),
      ...joined('canonical/ubuntu/', ['eks/', 'eks-pro/'], names, '/', kubernetes, rest),
    ];
  }
  const minimal = [
    ...joined('amzn-ami-minimal-', ['hvm', 'pv'], '-x86_64-', ['ebs', 's3']),
    `amzn2-ami-minimal-hvm-${architecture}-ebs`,
    ...joined('al2023-ami-minimal-kernel-', ['default', '6.1', '6.12', '6.18'], `-${architecture}`),
  ];
  const system = release === '1' ? '/amazon-linux' : `/amazon-linux-${release}`;
  const newest = '/recommended/image_id';
  const nodes = ['', '-arm64', '-gpu', ...joined(`/${architecture}/`, ['standard', 'nvidia', 'neuron'])];
  return [
    ...joined('ami-amazon-linux-latest/', minimal),
    ...joined('ecs/optimized-ami', system, ['', '/kernel-5.10'], ['', '/arm64', '/gpu', '/inf', '/neuron'], newest),
    ...joined('eks/optimized-ami/', kubernetes, system, nodes, newest),
  ];
}

/** Joins the parts in every way that their alternatives allow. */
function joined(...parts: (string | string[])[]): string[] {
  return parts.reduce<string[]>(
    (starts, part) => starts.flatMap((start) => [part].flat().map((end) => start + end)),
    [''],
  );
}

/** An image of each current system, for a client that lists images without naming any. */
export function listedImageIds(region: string): string[] {
  return [
    'ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2',
    'ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64',
    'canonical/ubuntu/server/22.04/stable/current/amd64/hvm/ebs-gp2/ami-id',
    'canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id',
    'debian/release/12/latest/amd64',
  ]
    .flatMap((path) => [path, path.replace(/x86_64|amd64/, 'arm64')])
    .flatMap((path) => idAt(`/aws/service/${path}`, region) ?? []);
}

/** Names an image in the form that its publisher uses, since clients look images up by patterns of names. */
export function imageNameOf({ distribution, release, variant, architecture }: PublicImage): string {
  if (distribution === 'amazon-linux') {
    const kind = { minimal: 'minimal-', ecs: 'ecs-', standard: '', extended: '' }[variant];
    if (release === '2023') {
      return `al2023-ami-${variant === 'ecs' ? 'ecs-hvm-2023.0' : `${kind}2023.6`}.${DAY}.0-kernel-6.1-${architecture}`;
    }
    const start = release === '2' ? `amzn2-ami-${kind}hvm-2.0` : `amzn-ami-${kind}hvm-2018.03.0`;
    return `${start}.${DAY}.0-${architecture}-${kind ? 'ebs' : 'gp2'}`;
  }
  const port = portOf(architecture);
  if (distribution === 'debian') return `debian-${release}-${port}-${DAY}-1`;
  const title = [codeNameOf(release), release].filter(Boolean).join('-');
  return `ubuntu/images/${ubuntuUsesGp3(release) ? 'hvm-ssd-gp3' : 'hvm-ssd'}/ubuntu-${title}-${port}-server-${DAY}`;
}

function codeNameOf(release: string): string | undefined {
  return [...CODE_NAMES].find(([, each]) => each === release)?.[0];
}

function portOf(architecture: PublicImage['architecture']): string {
  return architecture === 'arm64' ? 'arm64' : 'amd64';
}

function pathDigits(path: string, region: string): string {
  return hash('sha256', `${region} ${path}`).slice(0, 4);
}

function checkDigits(body: string): string {
  return hash('sha256', `public image ${body}`).slice(0, 6);
}
