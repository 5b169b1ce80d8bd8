// Runs inside a guest that is waiting for its network, and stands in for the router: it gives the guest a link that
// leads nowhere and a metadata service with the user data of its argument. Prints cloud-init's errors when that ends.
const { execFileSync } = require('node:child_process');
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');

const TOKEN = 'self-test';
const ENTRIES = new Map([
  ['meta-data/', 'instance-id'],
  ['meta-data/instance-id', 'i-00000000000000000'],
  ['dynamic/instance-identity', 'document'],
  ['dynamic/instance-identity/document', '{"instanceId": "i-00000000000000000"}'],
  ['user-data', process.argv[1]],
]);
const LINK = `link add eth0 type veth peer name nowhere
address add 169.254.169.254/32 dev lo
address add 169.254.169.253/32 dev lo
address add 192.0.2.1/32 dev eth0
link set nowhere up
link set eth0 up
route add default dev eth0
`;

async function answer(request, response) {
  if (request.url === '/latest/api/token') return response.end(TOKEN);
  if (request.method === 'POST') {
    const end = (await json(request)).find((event) => event.state === 'finished');
    return response.end(() => end && finish(end.errors));
  }
  const entry = ENTRIES.get(request.url.replace(/^\/[^/]+\//, ''));
  if (request.headers['x-aws-ec2-metadata-token'] !== TOKEN) response.statusCode = 401;
  else if (entry === undefined) response.statusCode = 404;
  return response.end(entry);
}

function finish(errors) {
  console.log(errors.join('\n'));
  process.exit(errors.length > 0 ? 1 : 0);
}

createServer((request, response) => void answer(request, response)).listen(80, '0.0.0.0', () => {
  execFileSync('ip', ['-batch', '-'], { input: LINK });
});
