// The program in a VPC's container, as one file. Its bytes name the router's image, so they depend on the sources alone.
import { build } from 'esbuild';

await build({
  entryPoints: ['src/router/main.ts'],
  outfile: 'dist/guest/router.cjs',
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Keeps a linked node_modules from putting its real path into the output.
  preserveSymlinks: true,
});
