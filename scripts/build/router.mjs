// The programs in the containers of a VPC, a function and a virtual machine, as one file each. Their bytes name the
// images, so they depend on the sources alone.
import { bundle } from '../licences.mjs';

await bundle({
  entryPoints: { router: 'src/router/main.ts', sandbox: 'src/sandbox/main.ts', machine: 'src/machine/main.ts' },
  outdir: 'dist/guest',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Keeps a linked node_modules from putting its real path into the output.
  preserveSymlinks: true,
});
