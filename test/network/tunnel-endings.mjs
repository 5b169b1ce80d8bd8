// Opens three connections through a tunnel, ends it in the way that the argument names, and prints how many were cut.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Duplex, PassThrough } from 'node:stream';
import { Tunnel } from '../../src/compute/networks/tunnel.ts';
import { ServerLink } from '../../src/router/server-link.ts';

const ignore = () => {};
const listening = async (server) => (await once(server.listen(0, '127.0.0.1'), 'listening')) && server.address();
const dial = async ({ address, port }) => {
  const socket = connect(port, address).on('error', ignore);
  await once(socket, 'connect');
  return socket;
};

const [guestSockets, routerSockets] = [[], []];
const guest = await listening(createServer((socket) => socket.on('error', ignore).pipe(socket)));
const link = new ServerLink();
async function carry({ id }) {
  const socket = await dial(guest);
  guestSockets.push(socket);
  link.carry(socket, { kind: 'connected', id });
}
const router = await listening(
  createServer((socket) => {
    routerSockets.push(socket);
    link.attach(socket, (command) => void carry(command));
  }),
);

/** As in the product, the server's transport is no socket, and what it has written arrives in one piece. */
async function attach() {
  const socket = await dial(router);
  const [readable, writable] = [new PassThrough(), new PassThrough()];
  writable.pipe(socket).pipe(readable);
  const transport = Duplex.from({ readable, writable }).on('close', () => setTimeout(() => socket.end(), 20));
  return { socket, tunnel: new Tunnel(transport, { onClosed: ignore }) };
}

const { socket, tunnel } = await attach();
const streams = [];
while (streams.length < 3) {
  const stream = await tunnel.connect(guest);
  stream.write('hello');
  await once(stream, 'data');
  streams.push(stream);
}

const endings = {
  'the server stops': () => tunnel.close(),
  'the server is killed': () => socket.destroy(),
  'another server attaches': attach,
  'the router is killed': () => routerSockets[0].destroy(),
  'one broken stream makes the server break the others'() {
    streams[0].on('close', () => streams.forEach((stream) => stream.destroy(new Error('Its peer broke.'))));
    guestSockets[0].destroy();
  },
};
const cuts = guestSockets.map((each) => new Promise((resolve) => each.on('close', resolve)));
await endings[process.argv[2]]();
console.log((await Promise.all(cuts)).length);
process.exit();
