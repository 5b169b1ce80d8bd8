import { closeSync, openSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { IdentityStore } from '../aws/common/home-identity.ts';
import { guestLimitFor } from '../aws/ec2/capacity.ts';
import { engineEnvironment } from '../aws/engine-environment.ts';
import { closeServices, createServices, startServices } from '../aws/services.ts';
import type { ContainerCompute } from '../compute/container-compute.ts';
import { adoptProxy } from '../compute/images/behind-proxy.ts';
import { noteInterruptions, noteOfGuest } from '../diagnose/collect/guest-notes.ts';
import { takeSnapshot } from '../diagnose/collect/guest-snapshot.ts';
import { noteHealthChecks } from '../diagnose/collect/health-checks.ts';
import { Egress } from '../egress/egress.ts';
import { Clock } from '../engine/clock.ts';
import { Engine } from '../engine/engine.ts';
import type { Home } from '../lib/home.ts';
import { explainingFullDisk, messageOf } from '../lib/host-error.ts';
import type { HttpHandler } from '../lib/http.ts';
import { requestListener } from '../lib/node-http.ts';
import { sweepOldRecords } from '../operations/cleanup/old-records.ts';
import { CfnHupPrompts } from '../operations/guests/cfn-hup-prompts.ts';
import type { ServerOptions, ServerStatus } from '../protocol/control/control.ts';
import { Store } from '../store/store.ts';
import { endpointAt, HTTP_OPTIONS, listen } from './listen.ts';
import type { Parts } from './parts.ts';
import { share } from './sharing.ts';
import { inServiceDomain, routeTraffic, routeUpgrades } from './traffic.ts';

export interface RunningServer {
  status: ServerStatus;
  /** Guests keep running, and operations under way go on at the next start. */
  close(): Promise<void>;
}

/** A handler in the middle of a container call is not waited for long: stopping is as safe as being killed. */
const GRACE_MS = 2000;

export async function startServer(
  home: Home,
  options: ServerOptions,
  log: (message: string) => void,
): Promise<RunningServer> {
  const undo: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    return { status: await assemble(home, options, log, undo), close };
  } catch (error) {
    await close();
    throw explainingFullDisk(error);
  }
}

async function assemble(
  home: Home,
  options: ServerOptions,
  log: (message: string) => void,
  undo: (() => unknown)[],
): Promise<ServerStatus> {
  const store = openStore(home);
  undo.push(() => store.close());
  const clock = new Clock(store);
  const identities = new IdentityStore(store);
  identities.claim(home.folder, log);
  const { serverId, secret, accountId, rootKey, lastPort, copy } = identities.load(process.env);
  await store.durably(() => {});
  store.on('stalled', (error) => {
    log(messageOf(error));
    // No signal can be taken meanwhile.
    void clock.standStillDuring(() => store.synced()).then(() => log('The disk has room again.'));
  });

  // Guests that kept running may call as soon as their routers are attached, which is before the rest exists.
  let announceReady: (routes: ReturnType<typeof routeTraffic> & { parts: Parts }) => void;
  const ready = new Promise<Parameters<typeof announceReady>[0]>((resolve) => (announceReady = resolve));

  const { egress: mode, mirrors } = options;
  const { cacheFolder } = home;
  const proxy = mode === 'none' ? undefined : adoptProxy(cacheFolder);
  let compute: ContainerCompute | undefined;
  const egress = new Egress({
    mode,
    allow: options.egressAllow,
    proxies: proxy?.proxies,
    mirrors,
    cacheFolder,
    log,
    packageSources: async () => compute?.packageSources() ?? [],
  });

  const onError = (error: unknown): void => log(`A request failed: ${inspect(error)}`);
  const fromHost: HttpHandler = async (request) => (await ready).fromHost(request);
  const http = createServer(HTTP_OPTIONS, requestListener(fromHost, onError));
  const port = await listen(http, options.port, lastPort);
  undo.push(() => http.close().closeAllConnections());
  identities.rememberPort(port);
  const fromNetwork = requestListener((request) => fromHost({ ...request, fromNetwork: true }), onError);
  const shared = options.sharing && (await share(home, options.sharing, rootKey, fromNetwork));
  undo.push(() => shared?.server.close().closeAllConnections());

  if (options.boot) {
    const { openCompute } = await import('../compute/container-compute.ts');
    const opened = await openCompute({
      serverId,
      homeFolder: home.folder,
      cacheFolder,
      egress: mode,
      proxy,
      outbound: egress.outbound,
      log,
      aroundBuild: (build) => clock.standStillDuring(build),
      handleGuestRequest: async (request) => (await ready).fromGuest(request),
      answersHost: (host) => inServiceDomain(options, host) || egress.answersHost(host),
      visitorAddress: options.myAddress,
      onBlocked: ({ instanceId, ...blocked }) =>
        void ready.then(({ parts }) => noteOfGuest(parts, instanceId, { kind: 'blocked', ...blocked })),
      onFalseProbe({ instanceId, host, port }) {
        const message = `a probe found port ${port} of ${host} open, and this host could not connect to it.`;
        const warning = { kind: 'warning', lenient: true, name: 'port-probe', message } as const;
        void ready.then(({ parts }) => noteOfGuest(parts, instanceId, warning));
      },
    });
    undo.push(() => opened.close());
    compute = {
      ...opened,
      machines: {
        ...opened.machines,
        // This is the last chance to see why a bootstrap is stuck.
        async remove(instanceId) {
          await takeSnapshot((await ready).parts, instanceId);
          await opened.machines.remove(instanceId);
        },
      },
    };
  }

  const context = {
    store,
    accountId,
    rootKey,
    secret,
    copy,
    dataFolder: home.path('data'),
    timeScale: options.timeScale,
    sharedNames: options.sharing?.names,
    log,
  };
  const imageOverrides = new Map(options.images.map(({ id, reference }) => [id, reference]));
  const { guests, sideBySide = 1 } = options;
  const maxGuests = options.maxGuests ?? (compute && guestLimitFor(compute.machines.memoryBytes / sideBySide));
  const services = createServices(context, { compute, imageOverrides, maxGuests, guests, egress });
  const engine = new Engine(engineEnvironment(services, egress, clock, options));
  const status = {
    pid: process.pid,
    endpoint: endpointAt(port),
    shared: shared?.address,
    options,
    proxy: proxy?.proxies.describe(),
    engine: compute?.describeRuntime(),
    advice: compute?.advice(),
  };
  const prompts = new CfnHupPrompts(engine, services, compute);
  const parts: Parts = { home, status, services, engine, egress, compute, prompts };
  undo.push(() => {
    const stopped = engine.runner.close();
    closeServices(services);
    return Promise.race([stopped, setTimeout(GRACE_MS, undefined, { ref: false })]);
  });

  // Keys with which the server could not start do not replace good ones.
  await store.durably(() => identities.rememberKey(rootKey, log));

  noteHealthChecks(parts);
  noteInterruptions(parts);
  startServices(services);
  engine.runner.resume();
  undo.push(sweepOldRecords(parts));
  routeUpgrades(http, parts);
  if (shared) routeUpgrades(shared.server, parts);
  announceReady!({ ...routeTraffic(parts), parts });
  home.writeServerRecord({ pid: process.pid, endpoint: status.endpoint, options, ...rootKey });
  // The record is removed last, because `stop` takes that to mean that the home is free.
  undo.unshift(() => home.removeServerRecord());
  return status;
}

function openStore(home: Home): Store {
  home.create();
  const file = home.path('store.db');
  // The store holds keys and parameters. SQLite gives its log the mode of the file that it finds.
  closeSync(openSync(file, 'a', 0o600));
  return new Store(file);
}
