import { createHash } from 'node:crypto';

const SUFFIX_LENGTH = 12;
const SUFFIX_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

/**
 * Generates a physical name as AWS does. If it is too long, the stack name and the logical id are cut, the longer
 * first.
 */
export function generateName(stackName: string, logicalId: string, token: string, maxLength: number): string {
  const digest = createHash('sha256').update(token).digest().subarray(0, SUFFIX_LENGTH);
  const suffix = [...digest].map((byte) => SUFFIX_ALPHABET[byte % SUFFIX_ALPHABET.length]).join('');
  const room = maxLength - SUFFIX_LENGTH - 2;
  const stackPart = stackName.slice(0, Math.max(Math.ceil(room / 2), room - logicalId.length));
  return `${stackPart.replace(/-+$/, '')}-${logicalId.slice(0, room - stackPart.length)}-${suffix}`;
}
