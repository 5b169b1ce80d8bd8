// Requests that are too large, too deep or endless, and a client that can send them. Tests and a benchmark share them.
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import aws4 from 'aws4';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const deep = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const query = (service, Action, members) => ({ service, body: new URLSearchParams({ Action, ...members }).toString() });
const json = (service, action, body) => ({
  service,
  body,
  headers: { 'X-Amz-Target': `Any.${action}`, 'Content-Type': 'application/x-amz-json-1.1' },
});
const xml = (path, body, service = 's3', method = 'PUT') => ({ service, method, path, body });
const control = (route, body) => ({ service: 'stackyard', path: `/_stackyard/api/${route}`, body });
const ENTITIES = times(30, (n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(9)}">`).join('');
const DEEP_POLICY = `{"Statement":{"Effect":"Allow","Principal":"*","Action":"s3:*","Resource":"arn:aws:s3:::large/*","Condition":{"Bool":{"a":${deep(8000)}}}}}`;

/** By name: how to make the request, and what the answer says. They expect what `PREPARATIONS` make. */
export const REQUESTS = {
  'a 5 MB body': [() => query('sts', 'GetCallerIdentity', { A: 'x'.repeat(5e6) }), /RequestEntityTooLarge/],
  'an endless body': [() => ({ ...query('sts', 'GetCallerIdentity'), endless: true }), /RequestEntityTooLarge/],
  'an endless document for S3': [() => ({ ...xml('/large?tagging', ''), endless: true }), /EntityTooLarge/],
  'an endless signal': [() => ({ ...xml('/arn:aws:cloudformation:', ''), endless: true }), /EntityTooLarge/],
  'an endless deployment': [() => ({ ...control('deploy', '{}'), endless: true }), /larger than/],
  "a stranger's endless deployment": [
    () => ({ ...control('deploy', '{}'), endless: true, accessKeyId: 'stranger' }),
    /token|key/i,
  ],
  'an endless review': [() => ({ ...control('console/review', '{}'), endless: true, console: true }), /larger than/],
  'a deep review': [() => ({ ...control('console/review', deep(15e6)), console: true }), /nested more than/],
  'a wide preview': [
    () => ({ ...control('console/preview', `[${'{},'.repeat(1e7)}{}]`), console: true }),
    /more than 200000 values/,
  ],
  'huge headers': [
    () => ({ ...query('sts', 'GetCallerIdentity'), headers: { 'X-Large': 'x'.repeat(263_000) } }),
    /^431/,
  ],
  'a large inline template': [
    () => query('cloudformation', 'ValidateTemplate', { TemplateBody: ' '.repeat(60_000) }),
    /less than or equal to 51200/,
  ],
  'a deep inline template': [
    () => query('cloudformation', 'CreateStack', { StackName: 's', TemplateBody: `a: ${deep(20_000)}` }),
    /not well-formed/,
  ],
  'a large template in S3': [
    () =>
      query('cloudformation', 'CreateStack', {
        StackName: 's',
        TemplateURL: 'https://large.s3.amazonaws.com/template',
      }),
    /may not exceed 1000000 bytes/,
  ],
  'deep JSON': [() => json('ssm', 'GetParameters', `{"Names":${deep(2e6)}}`), /nested more than/],
  'wide JSON': [() => json('ssm', 'GetParameters', `{"Names":[${'{},'.repeat(1e6)}{}]}`), /more than 200000 values/],
  'two million Query parameters': [
    () => ({ service: 'sts', body: `Action=GetCallerIdentity${'&a'.repeat(2e6)}` }),
    /more than 20000 parameters/,
  ],
  'deep Query names': [
    () =>
      query('cloudformation', 'CreateStack', Object.fromEntries(times(19_000, (n) => [`${n}${'.a'.repeat(90)}`, '']))),
    /must not be null/,
  ],
  'a huge Query index': [
    () =>
      query('ec2', 'DescribeInstances', { [`InstanceId.${'9'.repeat(400)}`]: 'i-1', 'InstanceId.4294967295': 'i-2' }),
    /InvalidInstanceID/,
  ],
  'deep XML': [() => xml('/large?tagging', `${'<a>'.repeat(500_000)}${'</a>'.repeat(500_000)}`), /MalformedXML/],
  'wide XML': [
    () => xml('/large?tagging', `<Tagging><TagSet>${'<Tag/>'.repeat(650_000)}</TagSet></Tagging>`),
    /MalformedXML|InvalidTag|BadRequest/,
  ],
  'XML entities': [
    () => xml('/large?versioning', `<!DOCTYPE a [<!ENTITY e0 "a">${ENTITIES}]><a><Status>&e30;</Status></a>`),
    /^400/,
  ],
  'deep XML for Route 53': [() => xml('/2013-04-01/hostedzone', '<a>'.repeat(1e6), 'route53', 'POST'), /InvalidInput/],
  'a deep bucket policy': [() => xml('/large?policy', DEEP_POLICY), /MalformedPolicy/],
  'a deep trust policy': [
    () => query('iam', 'CreateRole', { RoleName: 'a', AssumeRolePolicyDocument: DEEP_POLICY }),
    /MalformedPolicy/,
  ],
  'a deep queue policy': [
    () => json('sqs', 'CreateQueue', JSON.stringify({ QueueName: 'a', Attributes: { Policy: DEEP_POLICY } })),
    /InvalidAttributeValue/,
  ],
  'a wildcard that backtracks': [
    () => ({ ...xml(`/large/${'a'.repeat(1000)}`, undefined, 's3', 'GET'), accessKeyId: null }),
    /AccessDenied/,
  ],
  'a catastrophic SSM pattern': [
    () =>
      json(
        'ssm',
        'PutParameter',
        JSON.stringify({ Name: 'a', Type: 'String', Value: 'a'.repeat(200), AllowedPattern: '(a+)+b' }),
      ),
    /InvalidAllowedPattern/,
  ],
  'a nested SSM pattern': [
    () =>
      json(
        'ssm',
        'PutParameter',
        JSON.stringify({
          Name: 'a',
          Type: 'String',
          Value: 'b',
          AllowedPattern: `${'(?:a|'.repeat(1e5)}${')'.repeat(1e5)}`,
        }),
      ),
    /ValidationException/,
  ],
};

export const PREPARATIONS = [
  xml('/large', ''),
  xml('/large/template', ' '.repeat(2e6)),
  { ...xml('/large?publicAccessBlock', ''), method: 'DELETE' },
  xml(
    '/large?policy',
    JSON.stringify({
      Statement: {
        Effect: 'Allow',
        Principal: '*',
        Action: 's3:*',
        Resource: `arn:aws:s3:::large/${'*a'.repeat(900)}b`,
      },
    }),
  ),
];

/** More than any limit on a body, so that the sender stops even if the server does not. */
const ENDLESS_MEBIBYTES = 256;

/** Gives the status and the body of the answer. `server` has its `port`, its `keys` and the console's `token`. */
export async function send(server, { endless, console: isConsole, accessKeyId = server.keys.accessKeyId, ...message }) {
  const unsigned = { host: `127.0.0.1:${server.port}`, region: 'us-east-1', method: 'POST', ...message };
  if (endless && message.service === 's3') unsigned.headers = { 'X-Amz-Content-Sha256': 'UNSIGNED-PAYLOAD' };
  if (isConsole) unsigned.headers = { Authorization: `Bearer ${server.token}` };
  const { body, ...head } =
    isConsole || accessKeyId === null ? unsigned : aws4.sign(unsigned, { ...server.keys, accessKeyId });
  if (endless) delete head.headers['Content-Length'];
  const outgoing = request({
    ...head,
    host: '127.0.0.1',
    port: server.port,
    agent: false,
    headers: { Connection: 'keep-alive', ...head.headers },
  });
  const answered = new Promise((resolve, reject) => outgoing.on('response', resolve).on('error', reject));
  if (endless) Readable.from(Array(ENDLESS_MEBIBYTES).fill(Buffer.alloc(2 ** 20, ' '))).pipe(outgoing, { end: false });
  else outgoing.end(body);
  const response = await answered;
  const answer = `${response.statusCode} ${await text(response)}`;
  outgoing.destroy();
  return answer;
}
