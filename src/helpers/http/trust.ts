import { existsSync, readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { messageOf } from '../../lib/host-error.ts';
import { codeOf, Failure } from '../common/failure.ts';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];
const UNKNOWN_AUTHORITY = /^(UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|SELF_SIGNED|DEPTH_ZERO)/;

let fullTrustStore: SecureContext | undefined;

/**
 * Parsing a whole bundle takes as long as starting Node does. So the first try trusts only the likeliest part of it,
 * and the whole is parsed if the server's authority is not there. Nothing is sent before a server is verified.
 */
export async function withTrust<Result>(connect: (context: SecureContext) => Promise<Result>): Promise<Result> {
  if (fullTrustStore) return connect(fullTrustStore);
  const { likeliest, rest } = authorities();
  try {
    return await connect(createSecureContext({ ca: likeliest }));
  } catch (error) {
    if (!UNKNOWN_AUTHORITY.test(codeOf(error) ?? '')) throw error;
    fullTrustStore = createSecureContext({ ca: [...likeliest, ...rest] });
    return connect(fullTrustStore);
  }
}

/** An override replaces every other authority, as it does for AWS's scripts. A private one is usually appended. */
function authorities(): { likeliest: string[]; rest: string[] } {
  const { REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE, CA_OVERRIDE = '/etc/cfn/ca-override.pem' } = process.env;
  const override = REQUESTS_CA_BUNDLE || CURL_CA_BUNDLE || [CA_OVERRIDE].find(existsSync);
  if (!override)
    return { likeliest: [...rootCertificates], rest: SYSTEM_BUNDLES.filter(existsSync).slice(0, 1).map(readBundle) };
  const bundle = readBundle(override);
  return { likeliest: [bundle.slice(bundle.lastIndexOf('-----BEGIN'))], rest: [bundle] };
}

function readBundle(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new Failure(`Could not read the CA bundle: ${messageOf(error)}`);
  }
}
