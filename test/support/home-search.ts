import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The files below a folder whose bytes hold the text, as it is or in base64 at any alignment. */
export function filesHolding(folder, text) {
  const encoded = ['', ' ', '  '].map((padding) => btoa(padding + text).slice(4, -4));
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .filter(({ parentPath, name }) => {
      const bytes = readFileSync(join(parentPath, name));
      return [text, ...encoded].some((form) => bytes.includes(form));
    })
    .map(({ name }) => name);
}
