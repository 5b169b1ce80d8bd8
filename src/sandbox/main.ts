// The first process of a function's container. It runs as root, with no capability but to start and signal the
// function's own processes, and ends with its input, so that a server that is killed leaves nothing running.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { jsonLine, readLines } from '../lib/json-lines.ts';
import type { SandboxCommand, SandboxReport } from '../protocol/sandbox.ts';
import { Runtime } from './runtime.ts';
import { Unzipper } from './unzipper.ts';

const AUTHORITY_FILE = '/etc/ssl/stackyard.pem';
/** This is Amazon Linux's path, which some functions name, such as that of the CDK's BucketDeployment. */
const BUNDLE_FILE = '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem';
/** The router gives up on a busy server after two seconds, so the resolver waits longer than that, and asks again. */
const RESOLVER = 'nameserver 169.254.169.253\noptions timeout:5 attempts:5\n';
/** Some container runtimes keep the input open when the server dies. No invocation or idle spell is this long. */
const LONGEST_SILENCE_MS = 20 * 60_000;

function report(message: SandboxReport): void {
  process.stdout.write(jsonLine(message));
}

/** Adds the variables that make Python, Node.js and their libraries trust the home's authority. */
function trusting(caCertificate: string, environment: Record<string, string>): Record<string, string> {
  const { NODE_EXTRA_CA_CERTS: own = '' } = environment;
  writeFileSync(AUTHORITY_FILE, `${caCertificate}\n${existsSync(own) ? readFileSync(own, 'utf8') : ''}`);
  appendFileSync(BUNDLE_FILE, `\n${caCertificate}\n`);
  const bundles = ['AWS_CA_BUNDLE', 'REQUESTS_CA_BUNDLE', 'SSL_CERT_FILE'].map((name) => [name, BUNDLE_FILE] as const);
  return { ...Object.fromEntries(bundles), ...environment, NODE_EXTRA_CA_CERTS: AUTHORITY_FILE };
}

async function main(): Promise<void> {
  process.umask(0o022);
  const silence = setTimeout(() => process.exit(0), LONGEST_SILENCE_MS);
  const unzipper = new Unzipper();
  let runtime: Runtime | undefined;
  const lines = readLines(process.stdin);
  await lines.next();
  for await (const line of lines) {
    silence.refresh();
    const command = JSON.parse(line) as SandboxCommand;
    switch (command.kind) {
      case 'bytes':
        unzipper.add(Buffer.from(command.data, 'base64'));
        break;
      case 'unzip':
        await unzipper.unzip(command.folder);
        break;
      case 'file':
        mkdirSync(dirname(command.path), { recursive: true });
        writeFileSync(command.path, command.text);
        break;
      case 'configure':
        unzipper.makeLinks();
        writeFileSync('/etc/resolv.conf', RESOLVER);
        runtime = new Runtime(trusting(command.caCertificate, command.environment), command.maxFileBytes, report);
        await runtime.start();
        break;
      case 'invoke':
        runtime?.invoke(command.event);
    }
  }
}

process.on('SIGTERM', () => process.exit(0));
main().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(String(error));
    process.exit(1);
  },
);
