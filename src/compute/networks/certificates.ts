// @peculiar/x509 throws on import without this.
import 'reflect-metadata';
import { createPrivateKey, KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import type { Certificate } from '../../protocol/router/tunnel.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 60 * 60 * 1000;
const ROOT_DAYS = 20 * 365;
const LEAF_DAYS = 825;

export async function createRoot(purpose = 'guests'): Promise<Certificate> {
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=Stackyard ${purpose} ${randomBytes(4).toString('hex')}`,
    keys,
    signingAlgorithm: ALGORITHM,
    ...validFor(ROOT_DAYS),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return inPem(certificate, keys.privateKey);
}

export async function createLeaf(root: Certificate, ...hosts: string[]): Promise<Certificate> {
  const issuer = new x509.X509Certificate(root.cert);
  const issuerKey = createPrivateKey(root.key).export({ format: 'der', type: 'pkcs8' });
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    // A host name can be too long for a common name, which clients ignore anyway.
    subject: 'CN=Stackyard',
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey('pkcs8', issuerKey, ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    ...validFor(LEAF_DAYS),
    extensions: [
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      // Python's strict verification demands it.
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  });
  return inPem(certificate, keys.privateKey);
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

/** A certificate is valid from a day ago, because the clock of a runtime in a virtual machine may lag. */
function validFor(days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + days * DAY_MS) };
}

function inPem(certificate: x509.X509Certificate, key: webcrypto.CryptoKey): Certificate {
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(key).export({ format: 'pem', type: 'pkcs8' }).toString(),
  };
}
