// The mock hosts of a company's network and of the internet behind its proxy: `hosts.mjs web FOLDER` or `hosts.mjs dns ADDRESS`.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer, isIPv6 } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** The company's DNS knows no public name. */
const NAMES = {
  'repo.corp.example': '10.99.0.7',
  'wiki.corp.internal': '10.99.0.7',
  'ranged.corp.example': '10.98.0.7',
  'vault.corp.example': '10.99.0.8',
  'sly.allowed.example': '169.254.7.7',
  'self.allowed.example': '127.0.0.1',
};

function resolve(query) {
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  const labels = [];
  for (let at = 0; question[at] > 0; at += question[at] + 1)
    labels.push(question.subarray(at + 1, at + 1 + question[at]));
  const address = NAMES[labels.join('.')];
  const isAnswered = address !== undefined && question.at(-3) === 1;
  const record = isAnswered ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, ...address.split('.').map(Number)] : [];
  const header = [query[0], query[1], 0x81, address ? 0x80 : 0x83, 0, 1, 0, Number(isAnswered), 0, 0, 0, 0];
  return Buffer.from([...header, ...question, ...record]);
}

function answer(request, response) {
  const { method, url, headers, socket } = request;
  appendFileSync(join(where, 'requests.log'), `${socket.localAddress} ${url} ${JSON.stringify(headers)}\n`);
  const target = /redirect-to\/([^/]+)/.exec(url)?.[1];
  if (target) return response.writeHead(302, { location: `http://${target}/a.deb` }).end();
  if (url === '/cookies') return response.writeHead(200, { 'set-cookie': ['a=1', 'b=2'] }).end();
  if (url === '/large') return response.writeHead(200, { connection: 'close' }).end(Buffer.alloc(20_000_000));
  if (url.startsWith('/files/')) {
    const file = join(where, url.split('?')[0]);
    return existsSync(file) ? response.end(readFileSync(file)) : response.writeHead(404).end();
  }
  void text(request).then((body) => response.end(`${headers.host} answers ${method} ${body}`.trim()));
}

const [, , role, where] = process.argv;
const servers = [];
if (role === 'dns') {
  const udp = createSocket(isIPv6(where) ? 'udp6' : 'udp4', (query, from) =>
    udp.send(resolve(query), from.port, from.address),
  );
  servers.push(udp.bind(53, where));
} else {
  const certificate = JSON.parse(readFileSync(join(where, 'site.json'), 'utf8'));
  servers.push(
    createHttpsServer(certificate, answer).listen(443, '0.0.0.0'),
    ...[80, 8080].map((port) => createHttpServer(answer).listen(port, '0.0.0.0')),
    ...[22, 2525].map((port) =>
      createServer((socket) => socket.on('error', () => {}).end('220 greetings\n')).listen(port, '0.0.0.0'),
    ),
  );
}
await Promise.all(servers.map((server) => once(server, 'listening')));
console.log('ready');
