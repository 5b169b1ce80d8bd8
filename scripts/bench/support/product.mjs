import { build } from 'esbuild';
import { inCheckout } from './server.mjs';

/** The product's own way to the container runtime and its images, and the tests' engine that can be made to fail. */
export async function loadProduct() {
  const modules = [
    'compute/docker/connect',
    'compute/docker/exec',
    'compute/docker/guest-container',
    'compute/docker/helper-container',
    'compute/images/container-images',
    'lib/home',
    '../test/support/faults/faulty-engine',
  ];
  const outfile = inCheckout('dist/bench/product.js');
  await build({
    stdin: {
      contents: modules.map((name) => `export * from './${name}.ts';`).join('\n'),
      resolveDir: inCheckout('src'),
    },
    outfile,
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
  });
  return import(outfile);
}
