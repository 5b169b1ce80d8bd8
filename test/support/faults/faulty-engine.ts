import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { connectRuntime } from '../../../src/compute/docker/connect.ts';
import { execIn } from '../../../src/compute/docker/exec.ts';

/**
 * The container runtime behind a socket of the test's own, which can go away as a daemon's does. Give `address` to a
 * server as its DOCKER_HOST. Only containers that were made through it are ever touched.
 */
export async function faultyEngine() {
  const folder = mkdtempSync(join(tmpdir(), 'stackyard-engine-'));
  const path = join(folder, 'api.sock');
  const real = await connectRuntime({ runFolder: folder, log: () => {} });
  const { docker } = real;
  const sockets = new Set();
  let prefix;

  const front = createServer({ allowHalfOpen: true }, (client) => {
    const back = connect({ path: docker.modem.socketPath, allowHalfOpen: true });
    client.on('data', (bytes) => (prefix ??= /^GET \S*\/containers\/(stackyard-\w+-)vpc-/.exec(bytes)?.[1]));
    for (const [from, to] of [
      [client, back],
      [back, client],
    ]) {
      sockets.add(from);
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
      from.pipe(to);
    }
  });

  const engine = {
    address: `unix://${path}`,
    /** By the id of an instance, a VPC or a database's resource. */
    container: (id) => docker.getContainer(prefix + id),
    async containers() {
      const all = await docker.listContainers({ all: true });
      return all.filter(({ Names }) => Names[0].startsWith(`/${prefix}`)).map(({ Id }) => docker.getContainer(Id));
    },
    /** Unlike `killOnce`, this returns as the process ends, so what follows can come before the server's restart. */
    async kill(id) {
      const { Running, Pid } = (await engine.container(id).inspect()).State;
      if (!Running) throw new Error(`${id} does not run.`);
      process.kill(Pid, 'SIGKILL');
      while (existsSync(`/proc/${Pid}`)) await setTimeout(5);
    },
    async remove(id) {
      // A server that is up may start it again between the two.
      await engine.kill(id);
      await engine.container(id).remove({ force: true });
    },
    /** What a command prints, with or without a server. */
    async run(id, command) {
      const { stdin, stdout, stderr } = await execIn(real, prefix + id, { command });
      stdin.end();
      return (await Promise.all([text(stdout), text(stderr)])).join('');
    },

    comeBack: () => once(front.listen(path), 'listening'),
    goAway() {
      front.close();
      for (const socket of sockets) socket.destroy();
    },
    /** Goes away and ends every container: with `stop` as a daemon that shuts down, with `kill` as a power cut. */
    async goDown(how) {
      engine.goAway();
      const ending = how === 'stop' ? { t: 60 } : {};
      await Promise.all(
        (await engine.containers()).map(async (container) => {
          // A router does not listen for a request to stop.
          const { Config, State } = await container.inspect();
          if (!State.Running) return;
          await (Config.Tty ? container[how](ending) : container.kill());
          await container.wait();
        }),
      );
    },

    async dispose() {
      engine.goAway();
      for (const container of await engine.containers()) await container.remove({ force: true, v: true });
      await real.close();
      rmSync(folder, { recursive: true });
    },
  };
  await engine.comeBack();
  return engine;
}
