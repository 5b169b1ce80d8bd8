import { existsSync, readFileSync } from 'node:fs';
import { Home } from '../../lib/home.ts';
import { HostError } from '../../lib/host-error.ts';
import { saveBundle } from '../../lib/proxy/trust.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { ServerStatus } from '../../protocol/control/control.ts';
import type { Client, Connection } from '../connection/client.ts';
import { connect } from '../connection/connect.ts';
import { sharedVariables } from '../connection/shared-server.ts';

type Variables = Record<string, string>;

export async function env({ json, remote }: { json?: boolean; remote?: boolean }): Promise<void> {
  const client = await connect();
  const variables = remote ? await forOtherMachines(client) : forThisMachine(client.server);
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  console.log(json ? JSON.stringify(variables, null, 2) : exports.join('\n'));
}

function forThisMachine(server: Connection): Variables {
  const { authority } = server;
  if (!authority) return awsVariables(server);
  // The SDK for JavaScript does not read AWS_CA_BUNDLE. What Node.js trusts already, such as a company's proxy, stays.
  const { NODE_EXTRA_CA_CERTS: earlier = '' } = process.env;
  const trusted = existsSync(earlier) ? readFileSync(earlier, 'utf8') : '';
  const { cacheFolder } = new Home();
  return {
    ...awsVariables(server),
    AWS_CA_BUNDLE: saveBundle(cacheFolder, authority),
    NODE_EXTRA_CA_CERTS: trusted.includes(authority) ? earlier : saveBundle(cacheFolder, `${authority}\n${trusted}`),
  };
}

async function forOtherMachines(client: Client): Promise<Variables> {
  const { shared } = await client.get<ServerStatus>('status');
  if (!shared) {
    throw new HostError('The server listens on loopback only.', 'Run `stackyard stop`, then serve with --host.');
  }
  const server = client.isShared ? client.server : { ...client.server, ...shared };
  return { ...sharedVariables(server), ...awsVariables(server) };
}

function awsVariables({ endpoint, accessKeyId, secretAccessKey }: Connection): Variables {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: DEFAULT_REGION,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
  };
}

function shellWord(value: string): string {
  return /^[\w:/.+=-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
}
