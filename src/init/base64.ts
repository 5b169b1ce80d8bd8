/** Decodes as Python does: foreign characters are skipped, but padding is required. Undefined if it is wrong. */
export function decodeBase64(text: string): Buffer | undefined {
  const clean = text.replace(/[^A-Za-z0-9+/=]/g, '');
  const digits = clean.includes('=') ? clean.indexOf('=') : clean.length;
  const padding = (4 - (digits % 4)) % 4;
  return padding < 3 && clean.startsWith('='.repeat(padding), digits) ? Buffer.from(clean, 'base64') : undefined;
}
