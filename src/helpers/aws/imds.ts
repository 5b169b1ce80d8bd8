import { METADATA_ADDRESS } from '../../lib/aws-hosts.ts';
import { messageOf } from '../../lib/host-error.ts';
import { Failure } from '../common/failure.ts';
import { type Headers, httpFailure, open, type Reply, readReply } from '../http/request.ts';
import { withRetries } from '../http/retry.ts';

const TOKEN_SECONDS = 21_600;
const ROLES = 'meta-data/iam/security-credentials/';

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

let tokenHeader: Headers | undefined;

async function ask(method: string, path: string, headers: Headers): Promise<Reply> {
  return readReply(
    await open({ url: new URL(`http://${METADATA_ADDRESS}/latest/${path}`), method, headers, timeoutSeconds: 2 }),
  );
}

async function get(path: string): Promise<Reply> {
  if (tokenHeader) {
    const reply = await ask('GET', path, tokenHeader);
    if (reply.status !== 401) return reply;
  }
  const token = await ask('PUT', 'api/token', { 'X-aws-ec2-metadata-token-ttl-seconds': String(TOKEN_SECONDS) });
  tokenHeader = token.status === 200 ? { 'X-aws-ec2-metadata-token': token.body.trim() } : {};
  return ask('GET', path, tokenHeader);
}

async function read(path: string, attempts = 10, explainAbsence?: () => Promise<void>): Promise<string> {
  try {
    return await withRetries(async () => {
      const reply = await get(path);
      if (reply.status === 404) await explainAbsence?.();
      if (reply.status >= 400) throw httpFailure(reply);
      return reply.body;
    }, attempts);
  } catch (error) {
    throw new Failure(`Could not read ${path} from the instance metadata service: ${messageOf(error)}`);
  }
}

export async function instanceId(attempts?: number): Promise<string> {
  return (await read('meta-data/instance-id', attempts)).trim();
}

type Identity = Record<'instanceId' | 'instanceType' | 'imageId' | 'privateIp' | 'region' | 'accountId', string>;

export async function identityDocument(): Promise<Identity> {
  return JSON.parse(await read('dynamic/instance-identity/document', 3)) as Identity;
}

export async function privateHostname(): Promise<string> {
  return (await read('meta-data/hostname', 3)).trim();
}

/** The name of the role in the instance's profile, if it has one. */
export async function instanceRole(): Promise<string | undefined> {
  const { status, body } = await get(ROLES);
  return status === 200 ? body.trim() : undefined;
}

/** The Authorization header by which an instance proves that it belongs to a stack. */
export async function identityAuthorization(): Promise<string> {
  const document = await read('dynamic/instance-identity/document');
  const signature = await read('dynamic/instance-identity/signature');
  return `CFN_V1 ${Buffer.from(document.trimEnd()).toString('base64')}:${signature.replace(/[\r\n]/g, '')}`;
}

export async function roleKeys(role: string): Promise<Keys> {
  // A profile may still be on its way to the instance, but one with another role will not change.
  const text = await read(ROLES + encodeURIComponent(role), undefined, async () => {
    const actual = await instanceRole();
    if (actual && actual !== role) throw new Failure(`this instance's role is ${actual}, not ${role}`);
  });
  const [accessKeyId, secretAccessKey, sessionToken] = credentialFields(text);
  if (!accessKeyId || !secretAccessKey)
    throw new Failure(`The instance metadata service gave no keys for role ${role}`);
  return { accessKeyId, secretAccessKey, sessionToken };
}

function credentialFields(text: string): (string | undefined)[] {
  try {
    const { AccessKeyId, SecretAccessKey, Token } = JSON.parse(text) as Record<string, string | undefined>;
    return [AccessKeyId, SecretAccessKey, Token];
  } catch {
    return [];
  }
}
