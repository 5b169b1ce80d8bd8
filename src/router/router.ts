import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { WEB_ADDRESS } from '../lib/addresses.ts';
import { bareHost, isAwsHost, METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import { BoundedMap } from '../lib/bounded-map.ts';
import { messageOf } from '../lib/host-error.ts';
import type { HttpRequest, HttpResponse } from '../lib/http.ts';
import { textResponse } from '../lib/node-http.ts';
import { IP_BATCH, run } from '../lib/run.ts';
import { Serial } from '../lib/serial.ts';
import { resetSocket } from '../lib/tunnel-streams.ts';
import type { GuestPlan } from '../protocol/router/network-plan.ts';
import type {
  Certificate,
  Command,
  Endpoint,
  HostAnswer,
  LinkErrors,
  Report,
  RouterConfig,
} from '../protocol/router/tunnel.ts';
import { ipv4, WEB_ADDRESSES, WEB_PORT } from './addresses.ts';
import { Balancers } from './balancers.ts';
import { serveDns } from './dns.ts';
import { Barriers, Drops } from './drops.ts';
import { endpointPorts, endpointUsedBy } from './endpoints.ts';
import { EventQueues } from './event-queues.ts';
import { firewallRules } from './firewall.ts';
import { Forwarders } from './forwarders.ts';
import { answerMetadata } from './imds.ts';
import { isContainerInit, Links, prepareNamespace, ServiceAddresses } from './links.ts';
import { Listeners } from './listeners.ts';
import { ListeningPorts } from './listening-ports.ts';
import { MountTargets } from './mount-targets.ts';
import { type NameContext, type Resolution, resolveName } from './names.ts';
import { OUTBOUND_PORT, OutboundNames, originalEnds } from './outbound.ts';
import { TUNNEL_SOCKET } from './relay.ts';
import { Ruleset } from './ruleset.ts';
import { ServerLink } from './server-link.ts';
import { guestHttpServer, isFromRoot, webServers } from './web.ts';

/** The guest image's `hostname` calls this path on the metadata address. */
const HOSTNAME_PATH = '/stackyard/hostname?';
const CONNECT_TIMEOUT_MS = 10_000;
const LOOKUP_TIMEOUT_MS = 2000;
const MAX_SERVED_HOSTS = 10_000;
/** Clients retry a broken handshake only briefly, so one that needs the server is held while that restarts. */
const HANDSHAKE_TIMEOUT_MS = 55_000;

export async function startRouter(): Promise<void> {
  await prepareNamespace();
  await new Router().listen();
}

/** One VPC's network. It keeps the last configuration, and serves by it whether or not the server is there. */
class Router {
  readonly #server = new ServerLink();
  readonly #events = new EventQueues((request) => this.#server.forward(request));
  readonly #links = new Links();
  readonly #ruleset = new Ruleset((lines) => run(['nft', '-f', '-'], lines));
  readonly #drops = new Drops();
  readonly #forwarders = new Forwarders(this.#links);
  readonly #webServer = webServers(
    (request, socket) => this.#answerWeb(request, socket),
    (host) =>
      this.#server.askWhenPresent<Certificate>(
        { kind: 'certificate', host },
        AbortSignal.timeout(HANDSHAKE_TIMEOUT_MS),
      ),
  );
  readonly #serviceAddresses = new ServiceAddresses();
  readonly #endpoints = new Listeners(this.#webServer);
  readonly #mountTargets = new MountTargets(this.#links);
  readonly #changes = new Serial();
  /** These listeners stand in for the open public ports of other VPCs. Their addresses are loopback addresses here too. */
  readonly #remotePorts = new Listeners((target) =>
    createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
      this.#server.carry(socket, { kind: 'visit', target }),
    ),
  );
  readonly #listeningPorts = new ListeningPorts(
    (instanceId) => this.#links.pidOf(instanceId),
    (instanceId, ports) => this.#server.report({ kind: 'listening', instanceId, ports }),
  );
  readonly #balancers = new Balancers(this.#links, {
    onHealth: (health) => this.#server.report({ kind: 'health', health }),
    onLost: () => void this.#changes.run(() => this.#balancers.follow(this.#config!)).catch(console.error),
  });
  /** The hosts that the server last said it answers, or connects to. */
  readonly #servedHosts = new BoundedMap<string, HostAnswer>(MAX_SERVED_HOSTS);
  readonly #outboundNames = new OutboundNames();
  #config?: RouterConfig;
  #rules = '';

  async listen(): Promise<void> {
    const metadata = guestHttpServer((request, socket) => this.#answerMetadata(request, socket));
    const outbound = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      this.#carryOut(socket.on('error', () => {})).catch((error: unknown) => {
        console.error(error);
        resetSocket(socket);
      });
    });
    await Promise.all([
      once(outbound.listen(OUTBOUND_PORT, WEB_ADDRESS), 'listening'),
      once(metadata.listen(80, METADATA_ADDRESS), 'listening'),
      serveDns((name, type, client) => this.#resolve(name, type, client)),
      ...WEB_ADDRESSES.map((address) => once(this.#webServer().listen(WEB_PORT, address), 'listening')),
    ]);
    const execute = (command: Command, report: (report: Report) => void): void => {
      this.#execute(command, report).catch((error) =>
        report({ kind: 'failed', id: command.id, message: messageOf(error) }),
      );
    };
    const attach = (socket: Socket): void => {
      this.#server.attach(socket, execute);
      this.#events.deliverAll();
    };
    await once(createServer(attach).listen(TUNNEL_SOCKET), 'listening');
  }

  async #execute(command: Command, report: (report: Report) => void): Promise<void> {
    const { id } = command;
    if (command.kind === 'drops')
      return report({ kind: 'drops', id, drops: await this.#changes.run(() => this.#drops.collect()) });
    if (command.kind === 'connect')
      return this.#server.carry(await this.#dial(command.target, command.source), { kind: 'connected', id });
    report({ kind: 'configured', id, linkErrors: await this.#changes.run(() => this.#configure(command.config)) });
  }

  /** Old links go first and new ones last, so no guest is ever judged by another's rules or taken for another. */
  async #configure(config: RouterConfig): Promise<LinkErrors> {
    await this.#links.keepOnly(config.plan.guests);
    const barriers = new Barriers();
    const rules = firewallRules(config, barriers).join('\n');
    if (rules !== this.#rules) {
      if (this.#rules) await this.#drops.collect();
      await this.#ruleset.replace(rules);
      this.#drops.follow(barriers);
    }
    this.#rules = rules;
    if (config.visitorAddress !== this.#config?.visitorAddress) {
      await run(IP_BATCH, [`address replace ${ipv4(config.visitorAddress)} dev lo`]);
    }
    this.#config = config;
    await this.#remotePorts.follow(config.remotePorts);
    await this.#serviceAddresses.follow(config.plan);
    await this.#endpoints.follow(endpointPorts(config.plan));
    await this.#mountTargets.follow(config);
    const linkErrors = await this.#links.add(config.plan.guests, config.boots);
    await this.#forwarders.follow(config.plan);
    await this.#balancers.follow(config);
    this.#listeningPorts.watch(config.watched);
    return linkErrors;
  }

  async #dial({ address, port }: Endpoint, localAddress = this.#config?.visitorAddress): Promise<Socket> {
    const linked = this.#config?.plan.guests.some(
      (guest) => guest.address === address && this.#links.pidOf(guest.instanceId),
    );
    if (!linked) throw new Error(`No guest runs at ${address}.`);
    const socket = connect({ host: address, port, localAddress, allowHalfOpen: true, noDelay: true });
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  /** The firewall lets each link use one source address, so the address tells who is calling. */
  #caller(address: string | undefined): { guest: GuestPlan; config: RouterConfig } {
    const config = this.#config;
    const guest = config?.plan.guests.find((candidate) => candidate.address === address);
    if (!config || !guest) throw new Error(`No guest has the address ${address}.`);
    return { guest, config };
  }

  async #answerMetadata(request: HttpRequest, socket: Socket): Promise<HttpResponse> {
    const { guest, config } = this.#caller(socket.remoteAddress);
    if (request.url.startsWith(HOSTNAME_PATH)) return renameGuest(request, socket, this.#links.pidOf(guest.instanceId));
    const forward = (passed: HttpRequest): Promise<HttpResponse> =>
      this.#server.forward({ ...passed, instanceId: guest.instanceId });
    const acceptEvents = ({ body }: HttpRequest): Promise<HttpResponse> => this.#events.accept(guest.instanceId, body);
    const report = (event: object): Promise<unknown> =>
      this.#events.accept(guest.instanceId, Readable.from([Buffer.from(JSON.stringify([event]))]));
    const { tokenKey } = config;
    return answerMetadata(request, { guest, tokenKey, now: Date.now(), forward, acceptEvents, report });
  }

  async #answerWeb(request: HttpRequest, socket: Socket): Promise<HttpResponse> {
    const { config } = this.#caller(socket.remoteAddress);
    const { guest } = this.#caller(await this.#forwarders.originOf(socket, config.plan));
    const host = request.headers.host ?? '';
    const endpoint = endpointUsedBy(config, socket, guest, host);
    // The server trusts that what bears the metadata address has passed the checks of IMDS.
    if (bareHost(host) === METADATA_ADDRESS || endpoint?.servesHost === false) {
      return textResponse(421, `This address does not serve ${host}.`);
    }
    // A guest that signals success has its ports open on the host by the time the signal arrives.
    if (isAwsHost(host)) {
      this.#listeningPorts.scan(guest.instanceId);
      // And a signal of failure must not overtake the events that explain it.
      await this.#events.deliver(guest.instanceId);
    }
    return this.#server.forward({ ...request, instanceId: guest.instanceId, vpcEndpointId: endpoint?.id });
  }

  async #carryOut(socket: Socket): Promise<void> {
    const { config } = this.#caller(socket.remoteAddress);
    const ends = await originalEnds(socket);
    const { instanceId } = this.#caller(await this.#forwarders.originOf(ends, config.plan)).guest;
    const host = this.#outboundNames.hostAt(ends.localAddress);
    this.#server.carry(socket, { kind: 'outbound', host, port: ends.localPort, instanceId });
  }

  async #resolve(name: string, type: string, client: string): Promise<Resolution> {
    const { guest, config } = this.#caller(client);
    const context: NameContext = {
      plan: config.plan,
      guest,
      openEgress: config.internet !== undefined,
      packageHosts: config.packageHosts,
      serverAnswers: (host, isLocal) => this.#serverAnswers(host, guest.instanceId, isLocal),
      outboundNames: config.outbound && this.#outboundNames,
    };
    return resolveName(name, context, type);
  }

  async #serverAnswers(host: string, instanceId: string, isLocal?: boolean): Promise<HostAnswer | 'slow' | undefined> {
    const limit = AbortSignal.timeout(LOOKUP_TIMEOUT_MS);
    try {
      const call = { kind: 'lookup', host, instanceId, isLocal } as const;
      const served = await this.#server.ask<HostAnswer>(call, limit);
      if (served) this.#servedHosts.set(host, served);
      else this.#servedHosts.delete(host);
      return served;
    } catch {
      return this.#servedHosts.get(host) ?? (limit.aborted ? 'slow' : undefined);
    }
  }
}

/** Under a rootless container runtime, only a holder of SYS_ADMIN may set a guest's name, and the guest has given that up. */
async function renameGuest({ url }: HttpRequest, socket: Socket, pid?: number): Promise<HttpResponse> {
  if (!pid || !isContainerInit(pid) || !isFromRoot(socket.remotePort)) {
    return textResponse(403, 'you must be root to change the host name');
  }
  const name = new URLSearchParams(url.slice(HOSTNAME_PATH.length)).get('name') ?? '';
  try {
    await run(['nsenter', '--target', String(pid), '--uts', 'hostname', '--', name]);
    return { status: 204 };
  } catch {
    return textResponse(400, 'the specified hostname is invalid');
  }
}
