// Runs every step in scripts/build/, or only those named: `node scripts/build.mjs helpers router`.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { writeLicences } from './licences.mjs';

process.chdir(join(import.meta.dirname, '..'));
const named = process.argv.slice(2);
const steps = named.length > 0 ? named : readdirSync('scripts/build').map((file) => basename(file, '.mjs'));
await Promise.all(steps.map((step) => import(`./build/${step}.mjs`)));
if (named.length === 0) writeLicences();
