import { existsSync, readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { messageOf } from '../../protocol/host-error.ts';
import { Failure } from '../common/failure.ts';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];

let context: SecureContext | undefined;

export function trustedContext(): SecureContext {
  context ??= createSecureContext({ ca: authorities() });
  return context;
}

/** An override replaces every other authority, as it does for AWS's scripts. */
function authorities(): string[] {
  const { REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE, CA_OVERRIDE = '/etc/cfn/ca-override.pem' } = process.env;
  const override = REQUESTS_CA_BUNDLE || CURL_CA_BUNDLE || [CA_OVERRIDE].find(existsSync);
  if (override) return [readBundle(override)];
  const system = SYSTEM_BUNDLES.find(existsSync);
  return system ? [...rootCertificates, readBundle(system)] : [...rootCertificates];
}

function readBundle(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new Failure(`Could not read the CA bundle: ${messageOf(error)}`);
  }
}
