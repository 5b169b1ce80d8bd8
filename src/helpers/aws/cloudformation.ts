import { isJsonObject, type Json } from '../../lib/json.ts';
import { DEFAULT_REGION, urlSuffixOf } from '../../lib/regions.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import type { Proxies } from '../http/proxy.ts';
import { exchange, type Headers, parseUrl, type Reply } from '../http/request.ts';
import { RemoteFailure, retryFor, withRetries } from '../http/retry.ts';
import { type ConnectionOptions, proxiesOf } from './connection-options.ts';
import { type Credentials, keysOf, readCredentialFile } from './credentials.ts';
import { identityAuthorization } from './imds.ts';

/** New keys take a while to be known everywhere. */
const TRANSIENT_CODES = ['Throttling', 'InvalidAccessKeyId', 'InvalidClientTokenId'];

export class CloudFormation {
  readonly #region: string;
  readonly #endpoint: URL;
  readonly #proxies: Proxies;
  /** Without credentials, calls carry the instance's identity. */
  readonly #credentials: Credentials | undefined;

  constructor(options: ConnectionOptions) {
    this.#region = options.region || DEFAULT_REGION;
    this.#endpoint = parseUrl(options.url || `https://cloudformation.${this.#region}.${urlSuffixOf(this.#region)}`);
    if (!this.#endpoint.pathname.endsWith('/')) this.#endpoint.pathname += '/';
    this.#proxies = proxiesOf(options);
    this.#credentials = credentialsOf(options);
    log.debug(`CloudFormation client initialized with endpoint ${this.#endpoint.href}`);
  }

  /** Resolves to the reply's body. */
  call(action: string, parameters: Record<string, string>): Promise<string> {
    const url = new URL(this.#endpoint);
    url.search = String(
      new URLSearchParams({ Action: action, ...parameters, ContentType: 'JSON', Version: '2010-05-15' }),
    );
    return withRetries(async () => {
      const reply = await exchange({ url, headers: await this.#headersFor(url), proxies: this.#proxies });
      if (reply.status >= 300) throw apiFailure(reply);
      return reply.body;
    });
  }

  async #headersFor(url: URL): Promise<Headers> {
    const headers = { Accept: 'application/json' };
    if (!this.#credentials) return { ...headers, Authorization: await identityAuthorization() };
    const { signV4 } = await import('./sign.ts');
    return signV4(url, headers, { service: 'cloudformation', region: this.#region }, await keysOf(this.#credentials));
  }
}

function credentialsOf(options: ConnectionOptions): Credentials | undefined {
  const { 'credential-file': file, role, 'access-key': accessKeyId, 'secret-key': secretAccessKey } = options;
  if (file) return readCredentialFile(file);
  if (role) return { role };
  if (!accessKeyId) return undefined;
  if (!secretAccessKey) throw new Failure('Error: --access-key needs --secret-key');
  return { accessKeyId, secretAccessKey };
}

/** The value at `keys` in a reply, if the reply is JSON and has one. */
export function replyField(body: string, ...keys: string[]): Json | undefined {
  try {
    return keys.reduce<Json | undefined>(
      (value, key) => (isJsonObject(value) ? value[key] : undefined),
      JSON.parse(body) as Json,
    );
  } catch {
    return undefined;
  }
}

export function apiFailure({ status, body }: Reply): RemoteFailure {
  const [type, code, message] = ['Type', 'Code', 'Message'].map((key) => replyField(body, 'Error', key));
  const known = typeof type === 'string' && typeof code === 'string' && typeof message === 'string';
  const text = known ? `${code}: ${message}` : `Unknown: ${body.trim() || `HTTP status ${status}`}`;
  if (retryFor(status) === 'throttled' || (known && TRANSIENT_CODES.includes(code)))
    return new RemoteFailure(text, 'throttled');
  return new RemoteFailure(text, known && type === 'Sender' ? 'never' : 'transient');
}
