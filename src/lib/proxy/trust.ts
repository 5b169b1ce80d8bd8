import { hash, X509Certificate } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext, type TLSSocket } from 'node:tls';
import { TRUST_VARIABLES } from './settings.ts';

// This file gathers the authorities that this host trusts, among which is that of a proxy which re-signs TLS.

/** Those of Debian, Red Hat, SUSE, and Alpine and macOS. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

let context: SecureContext | undefined;
let publicRoots: Set<string> | undefined;

/** Node.js's own authorities, the system's, and those in the files that the variables name. */
function trustedAuthorities(): string[] {
  const files = new Set([...TRUST_VARIABLES.map((name) => process.env[name] ?? ''), ...SYSTEM_BUNDLES]);
  const found = [...files].flatMap((file) => (existsSync(file) && readFileSync(file, 'utf8').match(PEM)) || []);
  const distinct = new Map([...rootCertificates, ...found].map((pem) => [base64Of(pem), pem]));
  return [...distinct.values()].flatMap((pem) => {
    try {
      return new X509Certificate(pem).toString();
    } catch {
      // OpenSSL would refuse a whole bundle for one damaged certificate.
      return [];
    }
  });
}

/** Those that this host trusts and Node.js does not come with, such as a company's. */
export function privateAuthorities(): string[] {
  const usual = new Set(rootCertificates.map(base64Of));
  return trustedAuthorities().filter((pem) => !usual.has(base64Of(pem)));
}

export function hostTrust(): SecureContext {
  return (context ??= createSecureContext({ ca: trustedAuthorities() }));
}

/** Writes the same authorities to one file for other programs, and gives its path. */
export function saveHostTrust(cacheFolder: string): string {
  return saveBundle(cacheFolder, trustedAuthorities().join(''));
}

export function saveBundle(cacheFolder: string, pem: string): string {
  const file = join(cacheFolder, 'authorities', `${hash('sha256', pem).slice(0, 16)}.pem`);
  if (existsSync(file)) return file;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, pem);
  renameSync(`${file}.${process.pid}`, file);
  return file;
}

/** Whether the peer's chain has one of the authorities that every system comes with. */
export function hasPublicRoot(socket: TLSSocket): boolean {
  publicRoots ??= new Set(rootCertificates.map(base64Of));
  const chain = new Set([socket.getPeerCertificate(true)]);
  // A root is its own issuer, which ends the walk.
  for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
  return [...chain].some(({ raw }) => publicRoots!.has(raw.toString('base64')));
}

function base64Of(pem: string): string {
  return pem.replace(/-----[A-Z ]+-----|\s/g, '');
}
