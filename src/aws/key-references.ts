// The properties that name a key or a certificate which AWS looks up at once, and its answer if it cannot use one.
// Queues, topics and buckets are not here: they accept any name, and fail only when they are used.
// EC2 looks up the keys of a launch itself.
import type { Resource } from '../engine/contract.ts';
import { ApiError } from '../lib/api-error.ts';
import { isJsonObject, type Json, type JsonPath } from '../lib/json.ts';
import { urlSuffixOf } from '../lib/regions.ts';
import type { Handler } from './common/resources/handler.ts';
import { KEY_REFUSAL } from './ec2/volume-keys.ts';
import { type Key, whyUnusable } from './kms/kms.ts';
import { admits } from './kms/policy.ts';
import type { Services } from './services.ts';

interface Reference {
  kind: 'key' | 'certificate';
  /** Dotted, with `*` for each item of a list. */
  path: string;
  code: string;
  /** `#` stands for the value. */
  message: string;
  /** Where it must be, if not in the stack's region. */
  region?: string;
  /** Says what the key's policy lacks, for a service that uses the key as itself. */
  policyFault?(key: Key): string | undefined;
}

const key = (path: string, code: string, message: string): Reference => ({ kind: 'key', path, code, message });
const certificate = (path: string, message: string, code = 'CertificateNotFound'): Reference => ({
  kind: 'certificate',
  path,
  code,
  message,
});

const DATABASE = key(
  'KmsKeyId',
  'KMSKeyNotAccessibleFault',
  'The specified KMS key [#] does not exist, is not enabled or you do not have permissions to access it.',
);
const LISTENER = certificate('Certificates.*.CertificateArn', "Certificate '#' not found");

const REFERENCES = new Map<string, Reference>([
  ['AWS::EC2::Volume', key('KmsKeyId', ...KEY_REFUSAL)],
  ['AWS::EFS::FileSystem', key('KmsKeyId', 'BadRequest', "Key '#' does not exist or cannot be used")],
  ['AWS::RDS::DBCluster', DATABASE],
  ['AWS::RDS::DBInstance', DATABASE],
  [
    'AWS::SecretsManager::Secret',
    key('KmsKeyId', 'EncryptionFailure', "Secrets Manager can't encrypt the secret value: Invalid keyId #"),
  ],
  [
    'AWS::Logs::LogGroup',
    {
      ...key('KmsKeyId', 'AccessDeniedException', 'The specified KMS key does not exist or is not allowed to be used'),
      policyFault(found) {
        const names = [
          `logs.${found.region}.${urlSuffixOf(found.region)}`,
          `logs.${found.region}.amazonaws.com`,
          'logs.amazonaws.com',
        ];
        if (
          ['kms:Encrypt', 'kms:GenerateDataKey'].some((action) =>
            admits(found, action, 'Service', (name) => names.includes(name)),
          )
        )
          return undefined;
        return `The key's policy must let the service ${names[0]} encrypt and decrypt.`;
      },
    },
  ],
  [
    'AWS::ElasticLoadBalancing::LoadBalancer',
    certificate('Listeners.*.SSLCertificateId', 'Server Certificate not found for the key: #'),
  ],
  ['AWS::ElasticLoadBalancingV2::Listener', LISTENER],
  ['AWS::ElasticLoadBalancingV2::ListenerCertificate', LISTENER],
  [
    'AWS::CloudFront::Distribution',
    {
      ...certificate(
        'DistributionConfig.ViewerCertificate.AcmCertificateArn',
        "The specified SSL certificate doesn't exist, isn't in us-east-1 region, isn't valid, or doesn't include a valid certificate chain.",
        'InvalidViewerCertificate',
      ),
      region: 'us-east-1',
    },
  ],
]);

/** The names at a reference's path, each with its own path. */
function namesAt(value: Json | undefined, path: string, at: JsonPath = []): [name: string, at: JsonPath][] {
  if (path === '') return typeof value === 'string' && value ? [[value, at]] : [];
  const [first = '', ...rest] = path.split('.');
  if (Array.isArray(value)) return value.flatMap((item, index) => namesAt(item, rest.join('.'), [...at, index]));
  return isJsonObject(value) ? namesAt(value[first], rest.join('.'), [...at, first]) : [];
}

/** Makes a type's handler look up its keys and certificates first. What an update leaves as it was is not looked up. */
export function findingKeys(type: string, handler: Handler<unknown>): Handler<unknown> {
  const reference = REFERENCES.get(type);
  if (!reference) return handler;
  return {
    ...handler,
    create(resource, services) {
      if (!resource.physicalId) lookUp(reference, resource, services);
      return handler.create(resource, services);
    },
    update(resource, services, previous) {
      if (!resource.rollingBack) lookUp(reference, resource, services, previous as Json);
      return handler.update(resource, services, previous);
    },
  };
}

function lookUp(reference: Reference, resource: Resource<unknown>, services: Services, previous?: Json): void {
  const { kind, path, code, message, region = resource.stack.region } = reference;
  const earlier = new Set(namesAt(previous, path).map(([name]) => name));
  for (const [name, at] of namesAt(resource.properties as Json, path)) {
    if (earlier.has(name)) continue;
    const found = kind === 'key' ? services.kms.find(region, name) : undefined;
    const explanation =
      kind === 'certificate'
        ? services.acm.whyUnusable(region, name)
        : (whyUnusable(found, region, name) ??
          (typeof found === 'object' && !found.isGiven ? reference.policyFault?.(found) : undefined));
    if (explanation)
      throw new ApiError(
        code,
        message.replace('#', () => name),
        { explanation, member: at },
      );
  }
}
