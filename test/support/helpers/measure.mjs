// The benchmark's half that runs inside enter-machine.sh, set up as a guest is. Prints its measurements as JSON.
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';

const ROUNDS = 31;
const ENDPOINT = 'cloudformation.us-east-1.amazonaws.com';

execSync(
  `set -e; cd /srv; mkdir /etc/cfn /etc/stackyard; touch /etc/stackyard/guest; echo 127.0.0.1 ${ENDPOINT} >>/etc/hosts
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${ENDPOINT} -keyout key.pem -out ca.pem
  cat /etc/ssl/certs/ca-certificates.crt ca.pem >/etc/cfn/ca-override.pem`,
  { stdio: 'pipe' },
);
const answer = (request, response) =>
  request.url === '/source'
    ? createReadStream('/srv/source.tgz').pipe(response)
    : request.resume().on('end', () => response.end('ok'));
createServer(answer).listen(80).unref();
createSecureServer({ key: readFileSync('/srv/key.pem'), cert: readFileSync('/srv/ca.pem') }, answer)
  .listen(443)
  .unref();

async function time(program, ...args) {
  const started = performance.now();
  const [status] = await once(spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'] }), 'exit');
  if (status !== 0) throw new Error(`${program} exited with ${status}`);
  return performance.now() - started;
}

const writeConfig = (config) =>
  writeFileSync('/srv/init.json', JSON.stringify({ 'AWS::CloudFormation::Init': { config } }));
const entries = (count, prefix, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [prefix + n, value]));

writeConfig({
  files: entries(50, '/srv/files/', { content: 'text\n'.repeat(50), mode: '000644', owner: 'root', group: 'root' }),
  commands: entries(20, 'command', { command: 'true' }),
});
const samples = { node: [], signal: [], init: [] };
for (let round = 0; round < ROUNDS; round++) {
  rmSync('/srv/files', { recursive: true, force: true });
  samples.node.push(await time('/opt/node', '-e', '0'));
  samples.signal.push(await time('/opt/aws/bin/cfn-signal', '--stack', 'S', '--resource', 'R'));
  samples.init.push(await time('/opt/aws/bin/cfn-init', '/srv/init.json'));
}
const medians = Object.entries(samples).map(([name, times]) => [name, times.sort((a, b) => a - b)[ROUNDS >> 1]]);

execSync('truncate -s 1G big && tar -c big | gzip -1 >source.tgz', { cwd: '/srv' });
writeConfig({ sources: { '/srv/unpacked': 'http://localhost/source' } });
writeFileSync(
  '/srv/peak.cjs',
  "process.on('exit', () => require('fs').writeFileSync('/srv/peak', `${process.resourceUsage().maxRSS}`));",
);
await time('/opt/node', '--require', '/srv/peak.cjs', '/opt/aws/helpers/cfn-init.cjs', '/srv/init.json');

console.log(
  JSON.stringify({ ...Object.fromEntries(medians), unpackMiB: Number(readFileSync('/srv/peak', 'utf8')) / 1024 }),
);
