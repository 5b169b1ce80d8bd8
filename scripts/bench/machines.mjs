// An emulated virtual machine, restored by a stack, against a cold boot of the same disk in bare QEMU.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { bareMetadata } from './support/bare-metadata.mjs';
import { oneInstance, SIGNAL, SLOW_POLL_MS } from './support/guest-stacks.mjs';
import { inTurns } from './support/measure.mjs';
import { loadProduct } from './support/product.mjs';
import { createStack, scratchHome } from './support/server.mjs';

const BARE_QEMU = readFileSync(new URL('support/bare-qemu.cjs', import.meta.url), 'utf8');
const REPORT_BEGUN = String.raw`#!/bin/bash${'\n'}printf 'GET /begun HTTP/1.0\r\n\r\n' >/dev/tcp/169.254.169.254/80`;
/** The guest's clock is the host's, to within the time that setting it takes. */
const NOTE_BEGUN = 'echo $EPOCHREALTIME >/root/begun';

export default async function benchMachines() {
  process.env.STACKYARD_KVM = 'off';
  const product = await loadProduct();
  const home = scratchHome();
  const runtime = await product.connectRuntime({ runFolder: join(home.folder, 'bare'), log() {} });
  try {
    const port = await home.serve('--guests', 'vm');
    // An idle container keeps the router up.
    writeFileSync(join(home.folder, 'idle.json'), oneInstance(SIGNAL));
    await home.cli('up', join(home.folder, 'idle.json'), '--guests', 'container');
    let image;
    async function ours() {
      const startedAt = Date.now();
      await createStack(port, 'measured', oneInstance(`${NOTE_BEGUN}\n${SIGNAL}`), SLOW_POLL_MS);
      const begunAt = Number(await home.cli('exec', 'measured', '--', 'cat', '/root/begun')) * 1000;
      const { id } = JSON.parse(await home.cli('ls', '--json')).find(({ name }) => name === 'measured').instances[0];
      [{ Image: image }] = await runtime.docker.listContainers({ filters: { label: [`stackyard.instance=${id}`] } });
      await home.cli('down', 'measured');
      return begunAt - startedAt;
    }
    function baseline() {
      const tun = { PathOnHost: '/dev/net/tun', PathInContainer: '/dev/net/tun', CgroupPermissions: 'rw' };
      const command = ['/opt/stackyard/bin/node', '-e', BARE_QEMU, bareMetadata(REPORT_BEGUN)];
      const helper = { image, command, hostConfig: { CapAdd: ['NET_ADMIN'], Devices: [tun] } };
      return product.withHelper(runtime, helper, async ({ stdout, stderr }) => {
        const [printed, complaint] = await Promise.all([text(stdout), text(stderr)]);
        if (!Number(printed)) throw new Error(`Bare QEMU did not reach its user data. ${complaint}`);
        return Number(printed);
      });
    }
    // This builds the image, if it is missing. A cold boot has nothing to warm up.
    await ours();
    const times = await inTurns(3, { ours, baseline }, { warmUp: false });
    const name = 'An emulated machine reaches its user data, against a cold boot in bare QEMU';
    return [{ name, ...times, unit: 'ms', target: 0.4 }];
  } finally {
    for (const { name } of JSON.parse(await home.cli('ls', '--json'))) await home.cli('down', name);
    await home.dispose();
    await runtime.close();
  }
}
