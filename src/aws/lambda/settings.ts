import type { FunctionRuntime } from '../../compute/images/images.ts';
import { ApiError } from '../../lib/api-error.ts';
import { checkLimits } from '../common/constraints.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import type { Iam } from '../iam/iam.ts';
import type { Principal } from '../iam/identity.ts';
import { MAX_UNZIPPED_BYTES } from './archives.ts';
import { CANNOT_ASSUME, invalid } from './errors.ts';
import { executionSession, roleAllows } from './execution-role.ts';
import type { FunctionVersion, Settings } from './model.ts';

const INVALID = 'ValidationException';
const MAX_ENVIRONMENT_BYTES = 4096;
const RESERVED_VARIABLE =
  /^(_HANDLER|_X_AMZN_TRACE_ID|LAMBDA_(TASK_ROOT|RUNTIME_DIR)|AWS_((DEFAULT_)?REGION|EXECUTION_ENV|ACCESS_KEY(_ID)?|SECRET_(ACCESS_)?KEY|SESSION_TOKEN|LAMBDA_(FUNCTION_(NAME|MEMORY_SIZE|VERSION)|INITIALIZATION_TYPE|LOG_(GROUP|STREAM)_NAME|RUNTIME_API)))$/;
const SETTING_NAMES = [
  'Role',
  'Runtime',
  'Handler',
  'Description',
  'Timeout',
  'MemorySize',
  'EphemeralStorage',
  'Environment',
  'VpcConfig',
  'Layers',
  'Architectures',
  'LoggingConfig',
] as const satisfies (keyof Settings)[];

/** Picks the settings that a request or a resource's properties give. */
export function settingsIn(input: Partial<Settings>): Settings {
  const given = SETTING_NAMES.filter((name) => input[name] !== undefined);
  return Object.fromEntries(given.map((name) => [name, input[name]])) as Partial<Settings> as Settings;
}

/** Gives undefined for a runtime that we do not run. */
export function runtimeOf({ Runtime = '' }: Pick<Settings, 'Runtime'>): FunctionRuntime | undefined {
  const [, python, nodejs] = /^(?:python(3\.\d+)|nodejs(\d+)\.x)$/.exec(Runtime) ?? [];
  if (python) return { language: 'python', version: python };
  return nodejs ? { language: 'nodejs', version: nodejs } : undefined;
}

/** Refuses a function as Lambda does. */
export function checkFunction(
  { iam, ec2 }: { iam: Iam; ec2: Ec2 },
  region: string,
  name: string,
  { settings, code, layers }: FunctionVersion,
): void {
  const { Role, Runtime, Handler, Description, Timeout, MemorySize, EphemeralStorage, Environment } = settings;
  checkLimits(INVALID, 'functionName', name, { min: 1, max: 64, pattern: '[a-zA-Z0-9-_]+' });
  checkLimits(INVALID, 'role', Role, { pattern: 'arn:(aws[a-zA-Z-]*)?:iam::\\d{12}:role/?[a-zA-Z_0-9+=,.@\\-_/]+' });
  checkLimits(INVALID, 'handler', Handler, { max: 128, pattern: String.raw`[^\s]+` });
  checkLimits(INVALID, 'description', Description, { max: 256 });
  checkLimits(INVALID, 'timeout', Timeout, { min: 1, max: 900 });
  checkLimits(INVALID, 'memorySize', MemorySize, { min: 128, max: 10_240 });
  checkLimits(INVALID, 'ephemeralStorage.size', EphemeralStorage?.Size, { min: 512, max: 10_240 });
  if (code.kind !== 'image' && (!Runtime || !Handler)) {
    throw invalid('Runtime and Handler are mandatory parameters for functions created with deployment packages.');
  }
  checkEnvironment(Environment?.Variables ?? {});
  const bytes = [code, ...layers.map((layer) => layer.code)]
    .map((each) => (each?.kind === 'archive' ? each.unzippedBytes : 0))
    .reduce((sum, each) => sum + each);
  if (bytes > MAX_UNZIPPED_BYTES) {
    throw invalid(
      `Function code combined with layers exceeds the maximum allowed size of ${MAX_UNZIPPED_BYTES} bytes. The actual size is ${bytes} bytes.`,
    );
  }
  checkVpc({ iam, ec2 }, region, settings, checkRole(iam, Role, name));
}

function checkEnvironment(variables: Record<string, string>): void {
  const refusal =
    'Lambda was unable to configure your environment variables because the environment variables you have provided';
  const reserved = Object.keys(variables).filter((key) => RESERVED_VARIABLE.test(key));
  if (reserved.length > 0) {
    throw invalid(
      `${refusal} contains reserved keys that are currently not supported for modification. Reserved keys used in this request: ${reserved.join(', ')}`,
    );
  }
  for (const key of Object.keys(variables)) {
    checkLimits(INVALID, 'environment.variables', key, { pattern: '[a-zA-Z]([a-zA-Z0-9_])+' });
  }
  const bytes = Buffer.byteLength(JSON.stringify(variables));
  if (bytes > MAX_ENVIRONMENT_BYTES) throw invalid(`${refusal} exceeded the 4KB limit. Measured size: ${bytes} bytes`);
}

function checkRole(iam: Iam, roleArn: string, name: string): Principal {
  const { accountId } = iam.context;
  if (roleArn.split(':')[4] !== accountId) {
    const explanation = `The role must be in this server's account, ${accountId}.`;
    throw new ApiError('AccessDeniedException', 'Cross-account pass role is not allowed.', {
      status: 403,
      explanation,
    });
  }
  const session = executionSession(iam, roleArn, name);
  if (session) return session;
  const untrusted =
    "The role's AssumeRolePolicyDocument must allow sts:AssumeRole to the service lambda.amazonaws.com.";
  throw invalid(CANNOT_ASSUME, iam.roles.findByArn(roleArn) ? untrusted : `There is no role ${roleArn}.`);
}

function checkVpc(
  { iam, ec2 }: { iam: Iam; ec2: Ec2 },
  regionName: string,
  settings: Settings,
  session: Principal,
): void {
  const { SubnetIds = [], SecurityGroupIds = [] } = settings.VpcConfig ?? {};
  if (SubnetIds.length + SecurityGroupIds.length === 0) return;
  if (SubnetIds.length === 0 || SecurityGroupIds.length === 0) {
    throw invalid('SubnetIds and SecurityIds must coexist or be both empty list.');
  }
  for (const action of ['CreateNetworkInterface', 'DescribeNetworkInterfaces', 'DeleteNetworkInterface']) {
    if (roleAllows(iam, session, regionName, `ec2:${action}`, '*')) continue;
    throw invalid(
      `The provided execution role does not have permissions to call ${action} on EC2`,
      'A function in a VPC needs a role with the managed policy service-role/AWSLambdaVPCAccessExecutionRole, or its like.',
    );
  }
  const { subnets, groups } = ec2.region(regionName);
  const absent = (call: string, code: string, message: string): never => {
    throw invalid(`Error occurred while ${call}. EC2 Error Code: ${code}.NotFound. EC2 Error Message: ${message}`);
  };
  const members = [
    ...SubnetIds.map(
      (id) => subnets.find(id) ?? absent('DescribeSubnets', 'InvalidSubnetID', `The subnet ID '${id}' does not exist`),
    ),
    ...SecurityGroupIds.map(
      (id) =>
        groups.find(id) ??
        absent('DescribeSecurityGroups', 'InvalidGroup', `The security group '${id}' does not exist`),
    ),
  ];
  if (new Set(members.map(({ vpcId }) => vpcId)).size > 1) {
    throw invalid('Security Groups are required to be in the same VPC.', 'So are the subnets.');
  }
}
