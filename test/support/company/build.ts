// Runs on the company's machine, as a server would: `build.cjs FOLDER SCRIPT [REFERENCE]` builds one small layer with a
// package from npm, after pulling REFERENCE, and prints the image's name or the error.

import { connectRuntime } from '../../../src/compute/docker/connect.ts';
import { adoptProxy } from '../../../src/compute/images/behind-proxy.ts';
import { Builder } from '../../../src/compute/images/builder.ts';
import { DEFAULT_DEBIAN } from '../../../src/compute/images/catalog.ts';
import { nodeRuntime } from '../../../src/compute/images/node-runtime.ts';
import { messageOf } from '../../../src/lib/host-error.ts';

async function main([cacheFolder, script, reference]) {
  const log = () => {};
  const proxy = adoptProxy(cacheFolder);
  const runtime = await connectRuntime({ runFolder: cacheFolder, log });
  try {
    const builder = new Builder(runtime, { cacheFolder, egress: 'open', log, proxy });
    if (reference) await builder.pull(reference, log);
    const inputs = { npm: nodeRuntime('amd64', cacheFolder, 'open', '0.0.1') };
    const layer = { name: 'test', title: 'Testing', inputs, command: ['sh', '-ec', script, cacheFolder], online: true };
    const image = builder.stack(builder.debian(DEFAULT_DEBIAN), [layer]);
    await image.ensure(log);
    console.log(image.reference);
  } catch (error) {
    console.log(messageOf(error));
  } finally {
    await runtime.close();
  }
}

void main(process.argv.slice(2));
