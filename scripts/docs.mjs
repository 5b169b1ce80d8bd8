// Writes docs/reference/. The registries are TypeScript, which Node 20 runs only once it is bundled.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

process.chdir(new URL('..', import.meta.url).pathname);
const outfile = 'dist/docs/reference.js';
await build({
  entryPoints: ['scripts/docs/reference.ts'],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
const { referencePages } = await import(`../${outfile}`);
for (const [path, text] of Object.entries(await referencePages())) writeFileSync(path, text);
