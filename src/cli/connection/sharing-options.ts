import { isIP, isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { unbracketed } from '../../lib/addresses.ts';
import type { Sharing } from '../../protocol/control/control.ts';
import { UsageError } from '../usage-error.ts';

const DEFAULT_PORT = 4743;
const EVERY_ADDRESS = ['0.0.0.0', '[::]'];

interface SharingSettings {
  host?: string;
  port?: number;
  names?: string[];
  cert?: string;
  key?: string;
}

/** Reads `--host` and the `--tls` options, and gives undefined if none is set. */
export function readSharing({ host, port, names, cert, key }: SharingSettings): Sharing | undefined {
  if (host === undefined) {
    if ((port ?? names ?? cert ?? key) === undefined) return undefined;
    throw new UsageError('The --tls options need --host, the address at which others reach the server.');
  }
  if ((cert === undefined) !== (key === undefined)) throw new UsageError('--tls-cert and --tls-key go together.');
  const sharing = {
    host: unbracketed(readHost('--host', host)),
    port: port ?? DEFAULT_PORT,
    names: (names ?? [host]).map((name) => readHost('--tls-name', name)),
    files: cert && key ? { cert: resolve(cert), key: resolve(key) } : undefined,
  };
  const wildcard = sharing.names.find((name) => EVERY_ADDRESS.includes(name));
  if (wildcard) throw new UsageError(`No client can call ${wildcard}. Give --tls-name the name or address they use.`);
  return sharing;
}

export function sharingFlags({ host, port, names, files }: Sharing): string[] {
  return [
    `--host=${host}`,
    `--tls-port=${port}`,
    ...names.map((name) => `--tls-name=${name}`),
    ...(files ? [`--tls-cert=${files.cert}`, `--tls-key=${files.key}`] : []),
  ];
}

/** Gives the host as a URL writes it. */
function readHost(flag: string, text: string): string {
  const bare = unbracketed(text.trim()).replace(/\.$/, '');
  const url = URL.parse(`https://${isIPv6(bare) ? `[${bare}]` : bare}`);
  if (url && (isIP(bare) || /^[\w-]+(\.[\w-]+)*$/.test(bare))) return url.hostname;
  throw new UsageError(`${flag} takes an IP address or a DNS name, with no scheme or port, not "${text}".`);
}
