// The web console's page. The graph, the code view and the terminal are chunks that load when they are first shown.
import { rmSync } from 'node:fs';
import { bundle } from '../licences.mjs';

rmSync('dist/console', { recursive: true, force: true });
await bundle({
  entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'styles/console.css'].map((file) => `src/console/${file}`),
  entryNames: '[name]',
  outdir: 'dist/console',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  loader: { '.html': 'copy', '.svg': 'copy', '.yaml': 'text' },
});
