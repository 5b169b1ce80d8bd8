// The grammar of the public SSM parameters that hold image ids, for each family of images.
import type { Architecture, Distribution, System, Variant } from './systems.ts';

export interface PublicImage extends System {
  architecture: Architecture;
}

const ARCH = '(?:x86_64|arm64)';
const DEBIAN_ARCH = '(?:amd64|arm64)';
const SERIAL = String.raw`\d{8}(?:[.-]\d+)*`;
const AMAZON = 'ami-amazon-linux-latest';
const EKS = String.raw`eks/optimized-ami/1\.\d+`;
const EKS_BUILD = String.raw`(?:recommended|amazon-eks-[\w.-]+)/image_id`;
const DEEP_LEARNING = String.raw`deeplearning/ami/${ARCH}/[\w.-]+`;
const DEEP_LEARNING_BUILD = `(?:latest|${SERIAL})/ami-id`;

export const CODE_NAMES = new Map(
  Object.entries({
    xenial: '16.04',
    bionic: '18.04',
    focal: '20.04',
    jammy: '22.04',
    noble: '24.04',
    oracular: '24.10',
    plucky: '25.04',
    questing: '25.10',
    resolute: '26.04',
    buster: '10',
    bullseye: '11',
    bookworm: '12',
    trixie: '13',
  }),
);

const ubuntu = (products: string): string =>
  String.raw`canonical/ubuntu/(?:${products})/([12]\d\.(?:04|10)|[a-z]+)(?:/1\.\d+)?/stable/(?:current|${SERIAL})/${DEBIAN_ARCH}/hvm/ebs-gp[23]/ami-id`;

/** Paths below `/aws/service/`. Where a row gives no release, the pattern's first group holds it. */
const PATHS: [Distribution, release: string | undefined, Variant, pattern: string][] = [
  ['amazon-linux', '1', 'standard', `${AMAZON}/amzn-ami-(?:(?:hvm|pv)-x86_64-(?:ebs|s3)|hvm-x86_64-gp2)`],
  ['amazon-linux', '1', 'minimal', `${AMAZON}/amzn-ami-minimal-(?:hvm|pv)-x86_64-(?:ebs|s3)`],
  ['amazon-linux', '2', 'standard', String.raw`${AMAZON}/amzn2-ami-(?:kernel-5\.10-)?hvm-${ARCH}-(?:gp2|ebs)`],
  ['amazon-linux', '2', 'minimal', `${AMAZON}/amzn2-ami-minimal-hvm-${ARCH}-ebs`],
  ['amazon-linux', '2023', 'standard', String.raw`${AMAZON}/al2023-ami-kernel-(?:default|6\.\d+)-${ARCH}`],
  ['amazon-linux', '2023', 'minimal', String.raw`${AMAZON}/al2023-ami-minimal-kernel-(?:default|6\.\d+)-${ARCH}`],
  ['amazon-linux', '1', 'ecs', String.raw`ecs/optimized-ami/amazon-linux/(?:recommended|amzn-ami-[\w.-]+)/image_id`],
  [
    'amazon-linux',
    undefined,
    'ecs',
    String.raw`ecs/optimized-ami/amazon-linux-(2|2023)(?:/kernel-[\d.]+)?(?:/(?:arm64|gpu|inf|neuron))?/(?:recommended|(?:amzn2|al2023)-ami-ecs-[\w.-]+)/image_id`,
  ],
  ['amazon-linux', '2', 'extended', `${EKS}/amazon-linux-2(?:-arm64|-gpu)?/${EKS_BUILD}`],
  ['amazon-linux', '2023', 'extended', `${EKS}/amazon-linux-2023/${ARCH}/(?:standard|nvidia|neuron)/${EKS_BUILD}`],
  ['amazon-linux', undefined, 'extended', `${DEEP_LEARNING}-amazon-linux-(2|2023)/${DEEP_LEARNING_BUILD}`],
  ['ubuntu', undefined, 'extended', String.raw`${DEEP_LEARNING}-ubuntu-(\d\d\.04)/${DEEP_LEARNING_BUILD}`],
  [
    'amazon-linux',
    undefined,
    'extended',
    String.raw`neuron/dlami/[\w.-]+/amazon-linux-(2|2023)/(?:latest|[\w.-]+)/image_id`,
  ],
  ['ubuntu', undefined, 'extended', String.raw`neuron/dlami/[\w.-]+/ubuntu-(\d\d\.04)/(?:latest|[\w.-]+)/image_id`],
  ['ubuntu', undefined, 'standard', ubuntu('server|pro-server')],
  ['ubuntu', undefined, 'minimal', ubuntu('server-minimal|pro-minimal')],
  ['ubuntu', undefined, 'extended', ubuntu('eks|eks-pro')],
  [
    'debian',
    undefined,
    'standard',
    String.raw`debian/(?:release|daily)/(1\d|[a-z]+)(?:-backports)?/(?:latest|${SERIAL})/${DEBIAN_ARCH}`,
  ],
];

/** Canonical publishes gp2 images up to 23.04 and gp3 ones after it; mixing them up is a common mistake. */
export function ubuntuUsesGp3(release: string): boolean {
  return release >= '23.10';
}

/** Returns the image whose id a parameter holds, if the path is one of a family that we know. */
export function imageAt(path: string): PublicImage | undefined {
  for (const [distribution, fixedRelease, variant, pattern] of PATHS) {
    const match = new RegExp(`^/aws/service/${pattern}$`).exec(path);
    if (!match) continue;
    const written = fixedRelease ?? match[1] ?? '';
    const release = /^\d/.test(written) ? written : CODE_NAMES.get(written);
    if (!release || (distribution === 'ubuntu') !== release.includes('.')) return undefined;
    if (path.includes('/hvm/ebs-') && path.includes('/ebs-gp3/') !== ubuntuUsesGp3(release)) return undefined;
    return { distribution, release, variant, architecture: path.includes('arm64') ? 'arm64' : 'x86_64' };
  }
  return undefined;
}

/** Whether a path holds the id of an image that exists, and whose system we cannot play or cannot know. */
export function holdsUnknownImage(path: string): boolean {
  const families = [
    String.raw`marketplace/prod-[a-z\d]+/[^/]+`,
    String.raw`bottlerocket/[\w.-]+/${ARCH}/(?:latest|[\w.-]+)/image_id`,
  ];
  return new RegExp(`^/aws/service/(?:${families.join('|')})$`).test(path);
}

export function isWindowsPath(path: string): boolean {
  return /^\/aws\/service\/ami-windows-latest\/(?:[\w.-]*Windows_Server-[\w.-]+?)(?:\/image_id)?$/.test(path);
}

/** Whether we know every path of this one's family, so that AWS lacks it if `imageAt` does. */
export function isOfCompleteFamily(path: string): boolean {
  return new RegExp(`^/aws/service/(?:${AMAZON}/(?!al20(?!23))|canonical/ubuntu/server/|debian/release/)`).test(path);
}
