import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { byCodePoint } from '../../init/value.ts';
import type { Warner } from '../common/events.ts';
import { Failure } from '../common/failure.ts';
import { readText } from '../common/files.ts';
import { Ini } from './ini.ts';

const TRIGGERS = ['post.add', 'post.update', 'post.remove'] as const;
export type Trigger = (typeof TRIGGERS)[number];

export interface Hook {
  name: string;
  triggers: Trigger[];
  path: string;
  action: string;
  runas?: string;
}

export function readHooks(directory: string, warner: Warner): Hook[] {
  const ini = new Ini(warner.tolerate);
  for (const file of hookFiles(directory)) ini.add(readText(file), file);
  const hooks = hooksOf(ini, warner);
  if (hooks.length === 0)
    throw new Failure(`No valid hooks found in ${join(directory, 'hooks.conf')} or ${join(directory, 'hooks.d')}`);
  return hooks;
}

/** cfn-init's backups are read too, as on AWS, but first, so that they never override the files they were made from. */
function hookFiles(directory: string): string[] {
  const folder = join(directory, 'hooks.d');
  const isBackup = (name: string): number => Number(name.endsWith('.bak'));
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => !name.startsWith('.cfn-draft')) : [];
  names.sort((a, b) => isBackup(b) - isBackup(a) || byCodePoint(a, b));
  const files = [join(directory, 'hooks.conf'), ...names.map((name) => join(folder, name))];
  return files.filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

function hooksOf(ini: Ini, { ignore }: Warner): Hook[] {
  return ini.sections.flatMap((name) => {
    const [listed, path, action, runas] = ['triggers', 'path', 'action', 'runas'].map((key) => ini.get(name, key));
    if (listed === undefined || path === undefined || action === undefined) {
      ignore(`Hook ${name} is skipped, as on AWS: it needs triggers, path and action.`);
      return [];
    }
    const written = listed.split(',').map((trigger) => trigger.trim());
    const triggers = TRIGGERS.filter((trigger) => written.includes(trigger));
    for (const other of written.filter((word) => word && !triggers.some((trigger) => trigger === word))) {
      ignore(`Trigger ${other} of hook ${name} never fires. The triggers are ${TRIGGERS.join(', ')}.`);
    }
    return listed === 'on.command' ? [] : { name, triggers, path, action, runas: runas || undefined };
  });
}
