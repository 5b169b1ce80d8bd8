import { installedPath } from '../../lib/installed-path.ts';
import type { EgressMode } from '../compute.ts';
import { DEFAULT_DEBIAN } from './catalog.ts';
import type { FunctionRuntime } from './images.ts';
import type { FetchedFile, Layer } from './layer.ts';
import { nodeRuntime, OWN_NODE_VERSION } from './node-runtime.ts';
import { type NpmPackages, npmPackages } from './npm-packages.ts';
import { built, nodeLayer, routerLayers } from './recipes.ts';

/** Debian 12's boto3 is too old for today's providers. */
const PYTHON = { version: '3.13', debian: '13' };
/** The oldest first. */
const NODE_VERSIONS = [OWN_NODE_VERSION, '22.24.0', '24.24.0'];

/** Lambda has every client of the SDK. These are the ones for the services that we serve, and for their neighbours. */
const SDK_CLIENTS =
  'acm auto-scaling cloudformation cloudfront cloudwatch cloudwatch-logs dynamodb ec2 ecr ecs efs elastic-load-balancing elastic-load-balancing-v2 eventbridge iam kms lambda rds route-53 s3 secrets-manager sfn sns sqs ssm sts';
const SDK_LIBRARIES = 'credential-providers lib-dynamodb lib-storage s3-request-presigner';
const SDK_PACKAGES = [...SDK_CLIENTS.split(' ').map((name) => `client-${name}`), ...SDK_LIBRARIES.split(' ')].map(
  (name) => `@aws-sdk/${name}@3`,
);

const SDK: NpmPackages = {
  name: 'aws-sdk',
  title: 'the AWS SDK for JavaScript',
  install: SDK_PACKAGES,
  // Node.js loads neither the types nor the modules for bundlers, which are most of the files.
  omit: /\/dist-(types|es)(\/|$)/,
};

export interface OwnFunctionImage {
  debian: string;
  layers: Layer[];
  description: string;
  /** Says so if this is not the version that was asked for. */
  substitution?: string;
}

export function officialImage({ language, version }: FunctionRuntime): string {
  return `amazon/aws-lambda-${language}:${version}`;
}

/** The layers that make a sandbox of an image which has Lambda's `/var/runtime/bootstrap`. */
export function agentLayers(node: FetchedFile): Layer[] {
  return [nodeLayer(node), agentLayer()];
}

export function ownFunctionImage(
  { language, version }: FunctionRuntime,
  architecture: string,
  cacheFolder: string,
  egress: EgressMode,
): OwnFunctionImage {
  const node = (release?: string): FetchedFile => nodeRuntime(architecture, cacheFolder, egress, release);
  const described = (name: string, given: string): Omit<OwnFunctionImage, 'debian' | 'layers'> => ({
    description: `${name} ${given}`,
    substitution: given === version ? undefined : `${name} ${version} is played by ${name} ${given}`,
  });
  if (language === 'python') {
    const packages: Layer = {
      name: 'python-packages',
      title: 'Installing Python and boto3',
      inputs: { python: installedPath('images/function/python-packages.sh') },
      command: ['sh', 'python/python-packages.sh'],
      online: true,
    };
    const layers = [nodeLayer(node()), packages, agentLayer('python')];
    return { debian: PYTHON.debian, layers, ...described('Python', PYTHON.version) };
  }
  const release = NODE_VERSIONS.find((each) => parseInt(each, 10) >= Number(version)) ?? NODE_VERSIONS.at(-1)!;
  const packages: Layer = {
    name: 'nodejs-packages',
    title: "Adding the functions' Node.js and the AWS SDK",
    inputs: {
      nodejs: installedPath('images/function/nodejs-packages.sh'),
      binary: node(release),
      sdk: npmPackages(SDK, cacheFolder, egress),
    },
    command: ['sh', 'nodejs/nodejs-packages.sh'],
  };
  // A router's image, which every function needs, already has certificates and the agent's Node.js.
  const layers = [...routerLayers(node()).slice(0, -1), packages, agentLayer('nodejs')];
  return { debian: DEFAULT_DEBIAN, layers, ...described('Node.js', String(parseInt(release, 10))) };
}

export function everyOwnFunctionImage(architecture: string, cacheFolder: string): OwnFunctionImage[] {
  const runtimes: FunctionRuntime[] = [
    { language: 'python', version: PYTHON.version },
    ...NODE_VERSIONS.map((each) => ({ language: 'nodejs' as const, version: String(parseInt(each, 10)) })),
  ];
  return runtimes.map((runtime) => ownFunctionImage(runtime, architecture, cacheFolder, 'none'));
}

/** With a language, the layer also has our runtime for it. */
function agentLayer(language?: FunctionRuntime['language']): Layer {
  return {
    name: 'function',
    title: "Adding the functions' agent",
    inputs: {
      install: installedPath('images/function/install.sh'),
      agent: built('dist/guest/sandbox.cjs'),
      ...(language && { runtime: installedPath(`images/function/${language}`) }),
    },
    command: ['sh', 'install/install.sh'],
  };
}
