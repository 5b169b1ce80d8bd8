import { createHash, createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { SignatureV4 } from '@smithy/signature-v4';

export const ROLE_KEYS = { accessKeyId: 'ASIAROLE', secretAccessKey: 'role-secret', sessionToken: 'role-token' };

const IMDS = new Map([
  ['/latest/meta-data/instance-id', 'i-0abc'],
  ['/latest/dynamic/instance-identity/document', '{"instanceId": "i-0abc"}\n'],
  ['/latest/dynamic/instance-identity/signature', 'c2ln\nbmVk'],
  ['/latest/meta-data/iam/security-credentials/', 'web'],
  [
    '/latest/meta-data/iam/security-credentials/web',
    JSON.stringify({
      AccessKeyId: ROLE_KEYS.accessKeyId,
      SecretAccessKey: ROLE_KEYS.secretAccessKey,
      Token: ROLE_KEYS.sessionToken,
    }),
  ],
]);

/** A mock of everything the helpers talk to: instance metadata, CloudFormation, Stackyard's events, and web servers. */
export class Cloud {
  /** Every request but those to the metadata address. */
  readonly requests = [];
  readonly imdsRequests = [];
  readonly tunnels = [];
  readonly events: Record<string, string>[] = [];
  /** By logical id: what DescribeStackResource says, with Metadata as an object. */
  readonly resources = new Map();
  /** By path: a body, or a function from the request to `{ status, headers, body }`. */
  readonly routes = new Map();
  answersEvents = true;

  get warnings() {
    return this.events.filter(({ kind }) => kind === 'warning');
  }

  readonly handle = (incoming, response) => void this.#answer(incoming, response);

  async #answer(incoming, response) {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, `http://${headers.host}`);
    const request = { method, headers, url, target: incoming.url, body: await text(incoming) };
    const reply = await (url.host === '169.254.169.254' ? this.#metadata(request) : this.#serve(request));
    if (reply) response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
  }

  #metadata({ method, url, headers, body }) {
    if (url.pathname === '/stackyard/events') {
      this.events.push(...JSON.parse(body));
      return this.answersEvents && {};
    }
    this.imdsRequests.push(`${method} ${url.pathname}`);
    if (method === 'PUT') return { body: 'token\n' };
    if (headers['x-aws-ec2-metadata-token'] !== 'token') return { status: 401 };
    return IMDS.has(url.pathname) ? { body: IMDS.get(url.pathname) } : { status: 404 };
  }

  #serve(request) {
    this.requests.push(request);
    const route = this.routes.get(request.url.pathname);
    if (route) return typeof route === 'function' ? route(request) : { body: route };
    const { Action, LogicalResourceId } = Object.fromEntries(request.url.searchParams);
    if (!Action) return { status: 403, body: 'Forbidden' };
    const resource = this.resources.get(LogicalResourceId);
    if (!resource) {
      const error = {
        Type: 'Sender',
        Code: 'ValidationError',
        Message: `Resource ${LogicalResourceId} does not exist`,
      };
      return { status: 400, body: JSON.stringify({ Error: error }) };
    }
    const { Metadata } = resource;
    const StackResourceDetail = {
      LogicalResourceId,
      ResourceType: 'AWS::EC2::Instance',
      ResourceStatus: 'CREATE_COMPLETE',
      LastUpdatedTimestamp: 1700000000.123,
      ...resource,
      Metadata: typeof Metadata === 'string' ? Metadata : JSON.stringify(Metadata),
    };
    return {
      body: JSON.stringify({ DescribeStackResourceResponse: { DescribeStackResourceResult: { StackResourceDetail } } }),
    };
  }
}

function Sha256(key) {
  const hash = key ? createHmac('sha256', key) : createHash('sha256');
  return { update: (data) => hash.update(data), digest: async () => hash.digest() };
}

/** The Authorization header that AWS's own signer gives a recorded request. */
export async function expectedV4({ method, url, headers }, scope, credentials) {
  const signed = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(';');
  const signer = new SignatureV4({ ...scope, credentials, sha256: Sha256, applyChecksum: false, uriEscapePath: false });
  const request = {
    method,
    path: url.pathname.replaceAll('+', '%2B'),
    query: Object.fromEntries(url.searchParams),
    headers: Object.fromEntries(signed.map((name) => [name, headers[name]])),
  };
  const signingDate = new Date(headers['x-amz-date'].replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:'));
  return (await signer.sign(request, { signingDate })).headers.authorization;
}
