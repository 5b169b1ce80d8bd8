// Writes the linter's rules on which folders of src/ may import which. .oxlintrc.json extends the result.
import { writeFileSync } from 'node:fs';

const OPEN_TO_ALL = ['lib', 'protocol', 'schemas'];

/** What each folder may import besides those. */
const IMPORTS = {
  lib: '',
  protocol: '',
  schemas: '',
  template: '',
  init: '',
  store: '',
  compute: '',
  router: '',
  sandbox: '',
  machine: '',
  helpers: 'init',
  bootstrap: 'helpers init template',
  check: 'bootstrap helpers init template',
  engine: 'store template',
  egress: 'compute',
  api: 'aws',
  aws: 'api bootstrap compute egress engine init store template',
  diagnose: 'api aws bootstrap check compute engine init store template',
  operations: 'aws bootstrap check compute diagnose egress engine init store template',
  server: 'api aws check compute diagnose egress engine init operations store template',
  cli: 'check operations server template',
  console: 'template',
};

/** The stack engine's folders. Each may import only those before it. */
const ENGINE_LAYERS = ['state', 'definition', 'planning', 'execution', 'actions'];

const DEEPEST = 6;

const overrides = Object.entries(IMPORTS).flatMap(([folder, imports]) => {
  const allowed = [folder, ...OPEN_TO_ALL, ...imports.split(' ').filter(Boolean)];
  const message = `src/${folder} may import only ${[...new Set(allowed)].join(', ')}: see scripts/import-rules.mjs.`;
  // One rule for each depth, because `../api/` is a sibling folder at one depth and a folder of src/ at another.
  return Array.from({ length: DEEPEST }, (_, depth) => {
    const others = Object.keys(IMPORTS).filter((other) => !allowed.includes(other));
    const regex = `^(\\.\\./){${depth + 1}}(${others.join('|')})/`;
    return {
      files: [`src/${folder}/${'*/'.repeat(depth)}*.{ts,tsx}`],
      rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
    };
  });
});

// A later override replaces an earlier one, so each layer repeats the pattern of the engine as a whole.
const engineRule = overrides.find(({ files }) => files[0] === 'src/engine/*/*.{ts,tsx}').rules['no-restricted-imports'];
for (const [index, layer] of ENGINE_LAYERS.slice(0, -1).entries()) {
  const regex = `^\\.\\./(engine\\.ts|(${ENGINE_LAYERS.slice(index + 1).join('|')})/)`;
  const message = `src/engine/${layer} may import only the layers before it: see src/engine/engine.ts.`;
  overrides.push({
    files: [`src/engine/${layer}/*.ts`],
    rules: { 'no-restricted-imports': ['error', { patterns: [...engineRule[1].patterns, { regex, message }] }] },
  });
}

writeFileSync(new URL('../.oxlintrc.imports.json', import.meta.url), JSON.stringify({ overrides }));
