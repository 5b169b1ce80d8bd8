import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { loadProduct } from './product.mjs';

const SERVER_LABEL = 'stackyard.server';
const LOOKS = 3;

const linesOf = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim().split('\n');
const openFilesOf = (pid) =>
  linesOf('find', `/proc/${pid}/fd`, '-ignore_readdir_race', '-type', 'l', '-printf', '%l\\n');
/** Podman leaves it to its garbage collector to close these. */
const isEventLog = (file) => file.endsWith('/events.log');
const residentMiB = (pid) => /^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;

function hostProcesses() {
  return linesOf('ps', '-eww', '-o', 'pid=,ppid=,args=').map((line) => {
    const [, pid, parent, command] = /(\d+) +(\d+) (.*)/.exec(line);
    return { pid: Number(pid), parent: Number(parent), command };
  });
}

function withDescendants(roots, all) {
  const found = new Set(roots);
  for (const { pid } of found) for (const each of all) if (each.parent === pid) found.add(each);
  return [...found];
}

/** Podman keeps two helper processes for up to five minutes after each exec has ended. */
function spentHelpersAmong(running) {
  const isHelper = ({ command }) => command.includes('--exec-attach');
  return running.filter((each) => withDescendants([each], running).every(isHelper));
}

/** Counts what one server holds on this host. `instanceId` is a guest that stays, and with it its router. */
export async function openCensus({ home, pid: serverPid }, instanceId) {
  const { connectRuntime } = await loadProduct();
  const { docker, close } = await connectRuntime({ runFolder: join(home.folder, 'census'), log: () => {} });
  const labelled = (label) => docker.listContainers({ all: true, filters: { label: [label] } });
  const [{ Labels }] = await labelled(`stackyard.instance=${instanceId}`);
  const serverId = Labels[SERVER_LABEL];
  const prefix = `stackyard-${serverId}-`;
  const [router, guest] = await Promise.all(
    [Labels['stackyard.vpc'], instanceId].map(
      async (id) => (await docker.getContainer(prefix + id).inspect()).State.Pid,
    ),
  );
  const inRouter = (...command) => linesOf('nsenter', '--target', router, '--net', '--mount', ...command);

  /** The server's own, and what the engine runs for its containers. The guest that stays has a life of its own. */
  function processes() {
    const all = hostProcesses();
    const roots = all.filter(({ pid, command }) => pid === serverPid || pid === router || command.includes(prefix));
    const insideGuest = withDescendants([{ pid: guest }], all).map(({ pid }) => pid);
    return withDescendants(roots, all).filter(({ pid }) => !insideGuest.includes(pid));
  }

  async function look() {
    const running = processes();
    const service = running.find(({ command }) => /^\S*podman .*system service/.test(command));
    const serviceFiles = service && openFilesOf(service.pid);
    const { Volumes } = await docker.listVolumes();
    return {
      descriptors: openFilesOf(serverPid).length,
      listeners: linesOf('ss', '-Hltunp').filter((line) => line.includes(`pid=${serverPid},`)).length,
      containers: (await labelled(`${SERVER_LABEL}=${serverId}`)).length,
      // An anonymous volume has no label.
      volumes: (Volumes ?? []).filter((volume) => (volume.Labels?.[SERVER_LABEL] ?? serverId) === serverId).length,
      processes: running.length - spentHelpersAmong(running).length,
      serviceMiB: service && residentMiB(service.pid),
      serviceDescriptors: serviceFiles?.filter((file) => !isEventLog(file)).length,
      serviceEventLogs: serviceFiles?.filter(isEventLog).length,
      routerMiB: residentMiB(router),
      routerDescriptors: openFilesOf(router).length,
      routerLinks: inRouter('ip', '-oneline', 'link').length + inRouter('ip', 'route', 'show', 'table', 'all').length,
      routerRules: inRouter('nft', '--terse', 'list', 'ruleset').length,
    };
  }

  /** The least of each figure in a few looks, since the server opens a connection now and then to watch its guests. */
  async function take() {
    const least = await look();
    for (let looks = 1; looks < LOOKS; looks++) {
      await setTimeout(1000);
      for (const [key, value] of Object.entries(await look())) if (value < least[key]) least[key] = value;
    }
    return least;
  }
  return { take, spentHelpers: () => spentHelpersAmong(processes()).map(({ pid }) => pid), close };
}
