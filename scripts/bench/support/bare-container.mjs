import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { bareMetadata } from './bare-metadata.mjs';
import { timed } from './measure.mjs';
import { loadProduct } from './product.mjs';

const REPORT_ENDING = String.raw`printf "GET /ended/$? HTTP/1.0\r\n\r\n" >/dev/tcp/169.254.169.254/3128`;

/** Boots the stand-in's own image with no server, router, tunnel or stack. */
export async function openBareContainers(folder) {
  const product = await loadProduct();
  const { cacheFolder } = new product.Home();
  const log = () => {};
  const engine = await product.connectRuntime({ runFolder: join(folder, 'bare'), log });
  const image = await new product.ContainerImages(engine, { cacheFolder, egress: 'packages', log }).prepare(
    { family: 'stand-in' },
    log,
  );
  const router = readFileSync(new URL('bare-router.cjs', import.meta.url), 'utf8');

  async function start(binds, containers) {
    const spec = {
      name: `stackyard-bench-${crypto.randomUUID()}`,
      hostname: 'bare',
      domain: 'ec2.internal',
      labels: {},
      caCertificate: '',
    };
    const options = product.guestContainerOptions(engine, { ...spec, image: image.reference });
    options.HostConfig.Binds = [`${join(cacheFolder, 'packages')}:/cache:ro`, ...binds];
    const container = await engine.docker.createContainer(options);
    containers.push(container);
    await container.start();
  }

  /** Starts a container's stand-in router, and gives the function that lets the container boot and times that. */
  async function readyToBoot(container, commands) {
    const userData = `#!/bin/bash -e\ntrap '${REPORT_ENDING}' EXIT\n${commands}\n`;
    const command = ['timeout', '600', '/opt/stackyard/bin/node', '-e', router, bareMetadata(userData)];
    const { stdin, stdout, stderr } = await product.execInGuest(engine, container.id, { command });
    await once(stdout, 'readable');
    return async () => {
      stdin.write('\n');
      const [printed, complaint] = await Promise.all([text(stdout), text(stderr)]);
      if (!Number(printed)) throw new Error(`The bare container's user data did not finish. ${complaint}`);
      return Number(printed);
    };
  }

  /** Milliseconds from the create calls to the end of `commands` in all, without the start of our stand-in routers. */
  async function run(commands, binds = [], count = 1) {
    const containers = [];
    try {
      const starting = await timed(() => Promise.all(Array.from({ length: count }, () => start(binds, containers))));
      const boots = await Promise.all(containers.map((container) => readyToBoot(container, commands)));
      return starting + Math.max(...(await Promise.all(boots.map((boot) => boot()))));
    } finally {
      for (const container of containers) {
        await container.kill().catch(log);
        await container.remove({ force: true });
      }
    }
  }
  return { run, close: () => engine.close() };
}
