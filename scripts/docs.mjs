// Writes docs/coverage.md. The registries are TypeScript, which Node 20 runs only once it is bundled.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

process.chdir(new URL('..', import.meta.url).pathname);
const outfile = 'dist/docs/coverage.js';
await build({
  entryPoints: ['scripts/docs/coverage.ts'],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
const { coveragePage } = await import(`../${outfile}`);
writeFileSync('docs/coverage.md', await coveragePage());
