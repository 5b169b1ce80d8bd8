import { readFileSync } from 'node:fs';
import { installedPath } from '../lib/installed-path.ts';

export const VERSION = (JSON.parse(readFileSync(installedPath('package.json'), 'utf8')) as { version: string }).version;
