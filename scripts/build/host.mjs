// The command line and the server, split into chunks so that each command loads only what it uses; and the library.
import { cpSync, rmSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { bundle } from '../licences.mjs';

const common = { bundle: true, platform: 'node', target: 'node20', mainFields: ['module', 'main'] };

/** By folder, the module that has always been loaded by the time that its files call `import()`. */
const ALREADY_LOADED = {
  'src/aws/': 'src/aws/services.ts',
  'src/operations/stacks/': 'src/server/server.ts',
  'src/operations/guests/': 'src/server/server.ts',
  'src/server/': 'src/server/server.ts',
};

/**
 * esbuild makes a chunk for each set of lazy modules that share a file, which cuts the server into hundreds, and Node.js
 * is slow to load each. A lazy module that imports all that is already loaded no longer cuts it up.
 */
const fewerChunks = {
  name: 'fewer-chunks',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, importer, path, resolveDir }) => {
      const folder = Object.keys(ALREADY_LOADED).find((each) => relative('.', importer).startsWith(each));
      if (kind !== 'dynamic-import' || !folder) return undefined;
      return { namespace: ALREADY_LOADED[folder], path: relative('.', resolve(resolveDir, path)) };
    });
    for (const namespace of Object.values(ALREADY_LOADED)) {
      onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `import './${namespace}'; export * from './${path}';`,
        resolveDir: resolve('.'),
      }));
    }
  },
};

rmSync('dist/host', { recursive: true, force: true });
cpSync('src/cli/library/index.d.cts', 'dist/host/index.d.cts');
await Promise.all([
  bundle({
    ...common,
    entryPoints: { stackyard: 'src/cli/main.ts', keeper: 'src/cli/library/keeper-main.ts' },
    outdir: 'dist/host',
    splitting: true,
    plugins: [fewerChunks],
    format: 'esm',
    // Less text starts sooner, and Node.js keeps all of it in memory. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    external: ['libsql', 'dockerode'],
    // Bundled CommonJS libraries call `require` for Node's own modules.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  }),
  // One CommonJS file serves `import` and `require` alike. Jest loads no ES module unless it is told to.
  bundle({
    ...common,
    entryPoints: ['src/cli/library/index.ts'],
    outfile: 'dist/host/index.cjs',
    format: 'cjs',
    define: { 'import.meta.url': '__fileUrl' },
    banner: { js: "'use strict';const __fileUrl=require('node:url').pathToFileURL(__filename).href;" },
  }),
]);
