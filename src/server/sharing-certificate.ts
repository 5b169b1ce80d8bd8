import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { unbracketed } from '../lib/addresses.ts';
import type { Home } from '../lib/home.ts';
import { HostError, messageOf } from '../lib/host-error.ts';
import type { Sharing } from '../protocol/control/control.ts';
import type { Certificate } from '../protocol/router/tunnel.ts';

// This file gives the TLS certificate for `--host`: the user's own, or one that is made and kept in the home.

/** `authority` is what clients must trust, unless the certificate is the user's own. */
type Served = Certificate & { authority?: string };

export function certificateFor(home: Home, { names, files }: Sharing): Promise<Served> {
  const hosts = names.map(unbracketed);
  return files ? readGivenCertificate(files, hosts) : selfSigned(home.path('sharing-certificate.json'), hosts);
}

async function readGivenCertificate(files: Certificate, hosts: string[]): Promise<Served> {
  const [cert, leaf] = await readPem(files.cert, 'certificate', (text) => new X509Certificate(text));
  const [key, privateKey] = await readPem(files.key, 'key', createPrivateKey);
  if (!leaf.checkPrivateKey(privateKey)) {
    throw new HostError(`${files.key} is not the key of ${files.cert}.`, "The server's certificate must come first.");
  }
  if (hasExpired(leaf)) throw new HostError(`${files.cert} expired on ${leaf.validTo}.`, 'Renew it.');
  const uncovered = hosts.find((host) => !covers(leaf, host));
  if (uncovered === undefined) return { cert, key };
  throw new HostError(
    `${files.cert} is for ${leaf.subjectAltName ?? 'no name'}, and not for ${uncovered}.`,
    'Give --tls-name the name that clients use.',
  );
}

async function readPem<T>(file: string, kind: string, parse: (text: string) => T): Promise<[string, T]> {
  try {
    const text = new TextDecoder().decode(await readFile(file));
    return [text, parse(text)];
  } catch (error) {
    throw new HostError(
      `Cannot use ${file} as the TLS ${kind}: ${messageOf(error)}.`,
      'It must be in PEM, with no passphrase.',
    );
  }
}

/**
 * Clients trust an authority for every host they call. So this is not the guests' one, which signs for AWS's names, and
 * its key is dropped once it has signed: nobody can ever make it vouch for another name.
 */
async function selfSigned(file: string, hosts: string[]): Promise<Served> {
  if (existsSync(file)) {
    const kept = JSON.parse(await readFile(file, 'utf8')) as Served;
    const leaf = new X509Certificate(kept.cert);
    if (!hasExpired(leaf) && hosts.every((host) => covers(leaf, host))) return kept;
  }
  const { createLeaf, createRoot } = await import('../compute/networks/certificates.ts');
  const root = await createRoot('server');
  const made = { ...(await createLeaf(root, ...hosts)), authority: root.cert };
  await writeFile(`${file}.new`, JSON.stringify(made), { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
  return made;
}

function covers(leaf: X509Certificate, host: string): boolean {
  return (isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host, { subject: 'never' })) !== undefined;
}

function hasExpired({ validTo }: X509Certificate): boolean {
  return Date.parse(validTo) < Date.now();
}
