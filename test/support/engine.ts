import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { execIn } from '../../src/compute/docker/exec.ts';
import { unlessAbsent } from '../../src/compute/docker/not-found.ts';

export async function withDocker(yard, work) {
  const engine = await connectRuntime({ runFolder: join(yard.folder, 'engine'), log: () => {} });
  return work(engine.docker).finally(() => engine.close());
}

const containerOf = async (docker, id) =>
  (await docker.listContainers({ all: true })).find(({ Names }) => Names[0].endsWith(id));

/** What the container runtime has whose name ends with this id: `container`, `volume`, both or neither. */
export const engineHolds = (yard, id) =>
  withDocker(yard, async (docker) => {
    const volume = (await docker.listVolumes()).Volumes.find(({ Name }) => Name.endsWith(id));
    return [(await containerOf(docker, id)) && 'container', volume && 'volume'].filter(Boolean);
  });

/**
 * Kills a container that a server may start again. Podman answers once it sees the container stopped, and looks only
 * four times a second, so after a quick restart it never answers.
 */
export async function killOnce(container) {
  const { StartedAt } = (await container.inspect()).State;
  const done = new AbortController();
  const startedAgain = async () => {
    while ((await unlessAbsent(container.inspect()))?.State.StartedAt === StartedAt) {
      await sleep(100, undefined, { signal: done.signal });
    }
  };
  await Promise.race([unlessAbsent(container.kill({ abortSignal: done.signal })), startedAgain()]).finally(() =>
    done.abort(),
  );
}

export const killContainer = (yard, id) =>
  withDocker(yard, async (docker) => killOnce(docker.getContainer((await containerOf(docker, id)).Id)));

/** Removes a container and, if asked, the volume of the same name. Stop the server first for that, or it holds on to it. */
export const removeContainer = (yard, id, { volume = false } = {}) =>
  withDocker(yard, async (docker) => {
    const { Id, Names } = await containerOf(docker, id);
    await docker.getContainer(Id).remove({ force: true });
    if (volume) await docker.getVolume(Names[0].slice(1)).remove();
  });

/** Turns a database's container into what store format 1 left after a reboot: stopped, with the data inside. */
export const moveDataIntoContainer = (yard, id) =>
  withDocker(yard, async (docker) => {
    const container = docker.getContainer((await containerOf(docker, id)).Id);
    await container.stop({ t: 60 });
    const { Name, Config, Mounts } = await container.inspect();
    const data = await buffer(await container.getArchive({ path: '/srv/data/.' }));
    await container.remove();
    await docker.getVolume(Mounts.find(({ Destination }) => Destination === '/srv/data').Name).remove();
    const { Image, Labels } = Config;
    const old = await docker.createContainer({ name: Name.slice(1), Image, Labels, Entrypoint: ['false'] });
    await old.putArchive(data, { path: '/srv/data' });
  });

/** Gives a function that lists the volumes of the server that has a container with this id. */
export const volumesBeside = async (yard, id) => {
  const name = await withDocker(yard, async (docker) => (await containerOf(docker, id)).Names[0]);
  const prefix = name.slice(1, -id.length);
  return () =>
    withDocker(yard, async (docker) =>
      (await docker.listVolumes()).Volumes.map(({ Name }) => Name).filter((each) => each.startsWith(prefix)),
    );
};

/** The host's addresses on the engine's own networks. */
export const engineGateways = (yard) =>
  withDocker(yard, async (docker) =>
    (await docker.listNetworks()).flatMap(({ IPAM }) => IPAM.Config ?? []).flatMap(({ Gateway }) => Gateway || []),
  );

/** Lists the home's virtual disks, as the container of a running machine sees them. */
export const diskFiles = (yard, id) =>
  withDocker(yard, async (docker) => {
    const { stdout } = await execIn({ docker }, (await containerOf(docker, id)).Id, { command: ['ls', '/disks'] });
    return (await buffer(stdout)).toString();
  });
