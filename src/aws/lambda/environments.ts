import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Compute } from '../../compute/compute.ts';
import type { GuestImage } from '../../compute/images/images.ts';
import { SANDBOX_PREFIX, type Sandbox, type SandboxSpec } from '../../compute/sandboxes/sandboxes.ts';
import { installedPath } from '../../lib/installed-path.ts';
import { LAYER_FOLDER, PRELOAD_VARIABLE, TASK_FOLDER } from '../../protocol/sandbox.ts';
import { NO_STACK } from '../../store/redactor.ts';
import { domainOf } from '../ec2/host-names.ts';
import type { NetworkInterface } from '../ec2/model.ts';
import { createInterface } from '../ec2/network-interfaces.ts';
import type { Principal } from '../iam/identity.ts';
import { instanceSession } from '../iam/sessions.ts';
import type { Services } from '../services.ts';
import type { Code, Target } from './model.ts';
import { runtimeOf } from './settings.ts';

const MIB = 2 ** 20;

/** What Lambda calls an execution environment: a sandbox with one version's code, keys, log stream and address. */
export interface Environment {
  id: string;
  sandbox: Sandbox;
  logGroup: string;
  logStream: string;
  image: GuestImage;
  networkInterface?: NetworkInterface;
  stop(): Promise<void>;
}

export async function startEnvironment(
  services: Services,
  compute: Compute,
  target: Target,
  session: Principal,
  progress: (line: string) => void,
): Promise<Environment> {
  const { fn, version } = target;
  const { settings } = version;
  const runtime = runtimeOf(settings)!;
  const image = await compute.images.function(runtime, progress);
  const id = SANDBOX_PREFIX + randomBytes(8).toString('hex');
  const logGroup = settings.LoggingConfig?.LogGroup ?? `/aws/lambda/${fn.name}`;
  const day = new Date().toISOString().slice(0, 10).replaceAll('-', '/');
  const prefix = settings.LoggingConfig?.LogGroup ? fn.name : '';
  const logStream = `${day}/${prefix}[${version.version}]${randomBytes(16).toString('hex')}`;
  const environment = {
    ...variablesOf(target),
    ...keysOf(services, target, session),
    ...(image.standIn && preloadOf(target)),
    AWS_LAMBDA_LOG_GROUP_NAME: logGroup,
    AWS_LAMBDA_LOG_STREAM_NAME: logStream,
  };
  const files = version.code.kind === 'inline' ? inlineFiles(version.code.source, runtime.language) : {};
  const zipped = (folder: string, code: Code | undefined): SandboxSpec['archives'] =>
    code?.kind === 'archive' ? [{ folder, open: () => services.lambda.archives.open(code) }] : [];

  const { networkInterface, vpc, leave } = joinVpc(services, target, id);
  try {
    const sandbox = await compute.sandboxes.start({
      id,
      image,
      vpc,
      environment,
      files,
      archives: [
        ...version.layers.flatMap(({ code }) => zipped(LAYER_FOLDER, code)),
        ...zipped(TASK_FOLDER, version.code),
      ],
      memoryBytes: settings.MemorySize * MIB,
      maxFileBytes: (settings.EphemeralStorage?.Size ?? 512) * MIB,
      progress,
    });
    const stop = async (): Promise<void> => {
      await Promise.all([sandbox.stop(), leave?.()]);
    };
    return { id, sandbox, logGroup, logStream, image, networkInterface, stop };
  } catch (error) {
    await leave?.();
    throw error;
  }
}

/** Gives the sandbox a network interface in the first of the function's subnets, if it has any. */
function joinVpc(
  { ec2 }: Services,
  { fn, version }: Target,
  guestId: string,
): { networkInterface?: NetworkInterface; vpc?: SandboxSpec['vpc']; leave?: () => Promise<void> } {
  const { SubnetIds: [subnetId] = [], SecurityGroupIds: securityGroupIds = [] } = version.settings.VpcConfig ?? {};
  if (!subnetId) return {};
  const region = ec2.region(fn.region);
  const { id, vpcId } = createInterface(region, subnetId, undefined);
  const appliance = { guestId, name: fn.name, dnsName: `${guestId}.${domainOf(fn.region)}` };
  const planned = ec2.change(fn.region, ({ interfaces }) => interfaces.update(id, { securityGroupIds, appliance }));
  // The sandbox's start reports a failure, but may come to it only later.
  planned.catch(() => {});
  return {
    networkInterface: region.interfaces.get(id),
    vpc: { id: vpcId, planned },
    leave: () => ec2.change(fn.region, ({ interfaces }) => interfaces.delete(id)),
  };
}

function variablesOf({ fn, version: { version, settings } }: Target): Record<string, string> {
  return {
    PATH: '/var/lang/bin:/usr/local/bin:/usr/bin/:/bin:/opt/bin',
    LD_LIBRARY_PATH: '/var/lang/lib:/lib64:/usr/lib64:/var/runtime:/var/runtime/lib:/var/task:/var/task/lib:/opt/lib',
    LANG: 'en_US.UTF-8',
    TZ: ':UTC',
    ...settings.Environment?.Variables,
    _HANDLER: settings.Handler!,
    LAMBDA_TASK_ROOT: TASK_FOLDER,
    LAMBDA_RUNTIME_DIR: '/var/runtime',
    AWS_REGION: fn.region,
    AWS_DEFAULT_REGION: fn.region,
    AWS_EXECUTION_ENV: `AWS_Lambda_${settings.Runtime}`,
    AWS_LAMBDA_FUNCTION_NAME: fn.name,
    AWS_LAMBDA_FUNCTION_VERSION: version,
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(settings.MemorySize),
    AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
  };
}

/** Importing boto3 takes about as long as starting a router. Inline code without layers can only mean the runtime's own. */
function preloadOf({ version: { code, layers, settings } }: Target): Record<string, string> {
  const isPlain = code.kind === 'inline' && layers.length === 0 && runtimeOf(settings)?.language === 'python';
  if (!isPlain) return {};
  return { [PRELOAD_VARIABLE]: /^(import|from) .*\bboto/m.test(code.source) ? 'boto3' : 'urllib3' };
}

function keysOf({ context, redactor }: Services, { fn }: Target, session: Principal): Record<string, string> {
  const { accessKeyId, secretAccessKey, sessionToken, expiresAt } = instanceSession(context.secret, session);
  const stackId = fn.owner?.stackId ?? NO_STACK;
  redactor.forgetExpired(stackId);
  for (const secret of [secretAccessKey, sessionToken]) redactor.remember(stackId, secret, expiresAt);
  return { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN: sessionToken };
}

/** CloudFormation puts inline code in a file named `index`, beside the module that answers it. */
function inlineFiles(source: string, language: 'python' | 'nodejs'): Record<string, string> {
  const [index, module, ours] =
    language === 'python'
      ? ['index.py', 'cfnresponse.py', 'cfnresponse.py']
      : ['index.js', 'cfn-response.js', 'cfn-response.cjs'];
  const text = readFileSync(installedPath(`images/function/inline/${ours}`), 'utf8');
  return { [`${TASK_FOLDER}/${index}`]: source, [`${TASK_FOLDER}/${module}`]: text };
}
