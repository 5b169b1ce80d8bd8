// Runs inside a bare container and gives it the least that cloud-init and apt need: a link that leads nowhere, the
// metadata of its argument, and the package cache at /cache. Prints an empty line when it is ready, makes the link
// when it reads one, and prints the milliseconds from then to `GET /ended/0`.
const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const { createReadStream, statSync, writeFileSync } = require('node:fs');
const { createServer } = require('node:http');

const METADATA = new Map(JSON.parse(process.argv[1]));
const LINK = `link add eth0 type veth peer name nowhere
address add 169.254.169.254/32 dev lo
address add 169.254.169.253/32 dev lo
address add 192.0.2.1/32 dev eth0
link set nowhere up
link set eth0 up
route add default dev eth0
`;
let linkedAt;

function servePackage(url, response) {
  const name = decodeURIComponent(url.replace('http://', ''));
  const file = `/cache/${createHash('sha256').update(name).digest('hex')}`;
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) response.writeHead(404).end();
  else createReadStream(file).pipe(response.writeHead(200, { 'content-length': size }));
}

const metadata = createServer(({ url, method }, response) => {
  const entry = method === 'POST' ? '' : METADATA.get(url.replace(/^\/[^/]+\//, ''));
  response.writeHead(entry === undefined ? 404 : 200).end(entry);
}).listen(80, '0.0.0.0', () => console.log());

writeFileSync('/etc/apt/apt.conf.d/00proxy', 'Acquire::http::Proxy "http://169.254.169.254:3128";\n');
createServer(({ url }, response) => {
  // The user data has begun, and may want port 80 for a web server.
  metadata.close();
  if (url.startsWith('http://')) return servePackage(url, response);
  if (url === '/ended/0') console.log(performance.now() - linkedAt);
  return process.exit(0);
}).listen(3128, '0.0.0.0');

process.stdin.once('data', () => {
  execFileSync('ip', ['-batch', '-'], { input: LINK });
  linkedAt = performance.now();
});
