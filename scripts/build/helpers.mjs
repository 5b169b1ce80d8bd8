// The helper scripts and the log agent, as CommonJS, which Node starts fastest. Libraries that few runs need get files of their own,
// so that the other runs do not parse them.
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { bundle } from '../licences.mjs';

const PROGRAMS = ['cfn-init', 'cfn-signal', 'cfn-get-metadata', 'cfn-hup', 'log-agent'];
const LIBRARIES = [
  'aws4',
  'mustache',
  'tar/parse',
  'yauzl',
  'unbzip2-stream/lib/bzip2',
  'xz-decompress',
  'http-proxy-agent',
  'https-proxy-agent',
];

const require = createRequire(import.meta.url);
const fileOf = (library) => `lib-${library.replaceAll('/', '-')}`;
const common = {
  outdir: 'dist/guest/helpers',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20',
  // Turns import() into require(), which spares starting the ES module loader.
  supported: { 'dynamic-import': false },
  // Also drops the comments that name source paths, which would differ between checkouts.
  minifyWhitespace: true,
  minifySyntax: true,
};

const separateLibraries = {
  name: 'separate-libraries',
  setup({ onResolve }) {
    onResolve({ filter: new RegExp(`^(${LIBRARIES.join('|')})$`) }, ({ path }) => ({
      path: `./${fileOf(path)}.cjs`,
      external: true,
    }));
  },
};

rmSync(common.outdir, { recursive: true, force: true });
await Promise.all([
  bundle({
    ...common,
    entryPoints: PROGRAMS.map((name) => `src/helpers/${name}.ts`),
    mainFields: ['module', 'main'],
    plugins: [separateLibraries],
  }),
  // Their CommonJS editions, whose default exports the programs expect.
  bundle({ ...common, entryPoints: LIBRARIES.map((name) => ({ in: require.resolve(name), out: fileOf(name) })) }),
]);
