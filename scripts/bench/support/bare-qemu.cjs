// Runs in a container of a virtual machine's image, and boots its disk from cold in QEMU, with the least that the guest
// needs: a link, and the metadata of the argument. Prints the milliseconds from QEMU's start to `GET /begun`.
const { execFileSync, spawn } = require('node:child_process');
const { createServer } = require('node:http');
const net = require('node:net');

const METADATA = new Map(JSON.parse(process.argv[1]));
const LINK = 'tuntap add tap0 mode tap user 0\naddress add 169.254.169.254/16 dev tap0\nlink set tap0 up\n';
/** This stands in for the agent, which the boot waits for. */
const source = `import os, socket, time
os.system("ip address add 169.254.0.2/16 dev eth0 && ip link set eth0 up")
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
time.sleep(3600)`;

execFileSync('ip', ['-batch', '-'], { input: LINK });
execFileSync('qemu-img', ['create', '-q', '-f', 'qcow2', '-F', 'qcow2', '-b', '/opt/machine/disk.qcow2', '/tmp/root']);
net
  .createServer((port) => port.once('data', () => port.write(`${JSON.stringify({ kind: 'load', source })}\n`)))
  .listen('/tmp/agent');

const startedAt = performance.now();
const options = `tcg 1024 -drive if=none,id=root,file=/tmp/root -netdev tap,id=net,ifname=tap0,script=no,downscript=no
  -chardev socket,id=agent,path=/tmp/agent -serial null`;
spawn('/opt/machine/qemu', options.split(/\s+/), { env: { ...process.env, KERNEL_OPTIONS: 'rw' }, stdio: 'ignore' });

createServer(({ url, method }, response) => {
  if (url === '/begun') {
    console.log(performance.now() - startedAt);
    process.exit(0);
  }
  const entry = method === 'POST' ? '' : METADATA.get(url.replace(/^\/[^/]+\//, ''));
  response.writeHead(entry === undefined ? 404 : 200).end(entry);
}).listen(80, '0.0.0.0');
