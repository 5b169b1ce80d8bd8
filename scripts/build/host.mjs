// The command line and the server, split into chunks so that each command loads only what it uses.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist/host', { recursive: true, force: true });
await build({
  entryPoints: { stackyard: 'src/cli/main.ts' },
  outdir: 'dist/host',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['libsql', 'dockerode'],
  // Bundled CommonJS libraries call `require` for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
});
