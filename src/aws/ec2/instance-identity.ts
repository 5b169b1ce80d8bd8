import { hmac, sameSignature } from '../../lib/hmac.ts';

/** Returns the text that instance metadata serves as the signature of an identity document. */
export function signIdentity(secret: string, document: string): string {
  // The helpers drop the document's trailing whitespace before they present it.
  return hmac(hmac(secret, 'instance-identity'), document.trimEnd()).toString('base64');
}

/** Returns the instance that a document names, or undefined unless this server signed it. */
export function verifyIdentity(
  secret: string,
  document: string,
  signature: string,
): { instanceId: string; region: string } | undefined {
  if (!sameSignature(signature, signIdentity(secret, document))) return undefined;
  const { instanceId, region } = JSON.parse(document) as { instanceId: string; region: string };
  return { instanceId, region };
}
