import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import type { EgressMode } from '../../src/compute/compute.ts';
import { type ContainerCompute, openCompute } from '../../src/compute/container-compute.ts';
import { Containers } from '../../src/compute/containers.ts';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import type { GuestImage } from '../../src/compute/images/images.ts';
import { Egress } from '../../src/egress/egress.ts';
import type { Mirror } from '../../src/egress/mirrors.ts';
import { isAwsHost, METADATA_ADDRESS } from '../../src/lib/aws-hosts.ts';
import { Home } from '../../src/lib/home.ts';
import type { HttpHandler } from '../../src/lib/http.ts';
import type { NetworkPlan } from '../../src/protocol/router/network-plan.ts';

export const PATIENTLY = { timeout: 90_000, interval: 200 };

/** Says who it is and whom it sees on ports 80, 8080 and 9090, and echoes on port 7000. */
const WEB_SERVER = `
import http.server, socketserver, sys, threading, shutil
class Web(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers()
        self.wfile.write(f"{sys.argv[1]} sees {self.client_address[0]}".encode())
class Echo(socketserver.StreamRequestHandler):
    def handle(self): shutil.copyfileobj(self.rfile, self.wfile)
socketserver.TCPServer.allow_reuse_address = True
for port, handler in (7000, Echo), (80, Web), (8080, Web), (9090, Web):
    threading.Thread(target=socketserver.ThreadingTCPServer(("", port), handler).serve_forever).start()
threading.Event().wait()
`;

/** Answers with what it was asked. */
const describeRequest: HttpHandler = async ({ method, scheme, headers, url, instanceId, body }) => ({
  status: 200,
  body: `${instanceId} ${method} ${scheme}://${headers.host}${url} ${await text(body)}`.trim(),
});

/** A server's worth of compute and egress, around an API that tests can replace. */
export class NetworkWorld {
  readonly serverId = `test${randomBytes(4).toString('hex')}`;
  readonly folder = mkdtempSync(join(tmpdir(), 'stackyard-test-'));
  readonly blocked: { instanceId: string; host: string }[] = [];
  readonly halted: string[] = [];
  readonly log: string[] = [];
  api = describeRequest;
  compute!: ContainerCompute;
  #image?: GuestImage;

  async open(mode: EgressMode, mirrors: Mirror[] = []) {
    const log = (message: string) => void this.log.push(message);
    const packageSources = () => this.compute.packageSources();
    const egress = new Egress({ mode, mirrors, cacheFolder: this.folder, packageSources, log });
    this.compute = await openCompute({
      serverId: this.serverId,
      homeFolder: this.folder,
      cacheFolder: new Home().cacheFolder,
      egress: mode,
      handleGuestRequest: (request) => {
        const host = request.headers.host ?? '';
        return isAwsHost(host) || host === METADATA_ADDRESS ? this.api(request) : egress.handle(request);
      },
      answersHost: (host) => egress.answersHost(host),
      onBlocked: (blocked) => this.blocked.push(blocked),
      log,
    });
    this.compute.machines.onHalted((instanceId) => this.halted.push(instanceId));
  }

  /** Boots every guest of the plan, with user data that installs and starts the web server. */
  async boot(plan: NetworkPlan) {
    for (const { instanceId, imds } of plan.guests) imds.userDataBase64 = btoa(userData(instanceId));
    await this.compute.networks.apply(plan);
    await Promise.all(plan.guests.map(({ instanceId }) => this.start(plan.vpcId, instanceId)));
    for (const { instanceId } of plan.guests) await this.serving(instanceId);
  }

  async start(vpcId: string, instanceId: string) {
    this.#image ??= await this.compute.images.prepare({ family: 'debian' }, () => {});
    await this.compute.machines.start({ instanceId, vpcId, hostname: instanceId, image: this.#image });
  }

  async serving(instanceId: string) {
    const wait = 'timeout 120 sh -c "until curl -s localhost:9090; do sleep 0.2; done"';
    const answer = await this.sh(instanceId, wait);
    expect(answer, await this.compute.machines.readConsole(instanceId, 3000)).toContain(`${instanceId} sees`);
  }

  /** What the script prints, on either stream. */
  async sh(instanceId: string, script: string) {
    const { stdin, stdout } = await this.compute.machines.exec(instanceId, {
      command: ['bash', '-c', `exec 2>&1; ${script}`],
    });
    stdin.end();
    return (await text(stdout)).trim();
  }

  /** The body, or how the request failed: `dropped`, `refused` or `no such host`. */
  async curl(instanceId: string, args: string) {
    const verdict =
      'case $? in 0) ;; 28) echo dropped;; 7) echo refused;; 6) echo no such host;; *) echo broken;; esac';
    return this.sh(instanceId, `curl -s ${args}; ${verdict}`);
  }

  /** For a request that should get no answer. Only these have a time limit, so a slow machine fails no test. */
  knock(instanceId: string, args: string) {
    return this.curl(instanceId, `--connect-timeout 0.7 ${args}`);
  }

  /** Acts on the server's containers behind its back. */
  async withContainers<T>(action: (containers: Containers) => Promise<T>) {
    const engine = await connectRuntime({ runFolder: join(this.folder, 'observer'), log: () => {} });
    try {
      return await action(new Containers(engine, this.serverId));
    } finally {
      await engine.close();
    }
  }

  async dispose() {
    await this.compute.close();
    await this.withContainers(async (containers) => {
      await Promise.all(
        (await containers.list()).map(({ instanceId, vpcId }) => containers.remove(instanceId ?? vpcId)),
      );
    });
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** The body of a GET from this host, or the code of the error. */
export async function visit(host: string, port: number) {
  const socket = connect(port, host);
  socket.write('GET / HTTP/1.0\r\n\r\n');
  return text(socket).then(
    (reply) => reply.split('\r\n\r\n')[1],
    (error) => error.code,
  );
}

function userData(instanceId: string) {
  return `#!/bin/sh
cat >/opt/web.py <<'END'${WEB_SERVER}END
printf '[Service]\\nExecStart=python3 /opt/web.py ${instanceId}\\n[Install]\\nWantedBy=multi-user.target\\n' >/etc/systemd/system/web.service
systemctl enable --now --no-block web
`;
}
