import { hmac, sameSignature } from './signing.ts';

/** The text that instance metadata serves as the signature of an identity document. */
export function signIdentity(secret: string, document: string): string {
  // The helpers drop the document's trailing whitespace before they present it.
  return hmac(hmac(secret, 'instance-identity'), document.trimEnd()).toString('base64');
}

/** Who a document says the instance is, if we signed it. */
export function verifyIdentity(
  secret: string,
  document: string,
  signature: string,
): { instanceId: string; region: string } | undefined {
  if (!sameSignature(signature, signIdentity(secret, document))) return undefined;
  const { instanceId, region } = JSON.parse(document) as { instanceId: string; region: string };
  return { instanceId, region };
}
