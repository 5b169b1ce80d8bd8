import { Home } from '../../lib/home.ts';
import type { PrunableKind } from '../../lib/prunable.ts';
import { type PruneOptions, prune as pruneHome } from '../../operations/cleanup/prune.ts';
import { counted, table } from '../render/text.ts';

const NOUNS: Record<PrunableKind, string> = {
  image: 'image',
  'build-container': 'leftover build container',
  'build-file': 'build file',
  package: 'cached package file',
  'instance-log': 'old instance log',
  'server-log': 'shortened server log',
};

export async function prune({ json, ...options }: PruneOptions & { json?: boolean }): Promise<void> {
  const { removed, notes } = await pruneHome(new Home(), options);
  const { all, dryRun = false } = options;
  if (json) return console.log(JSON.stringify({ dryRun, bytes: total(removed), removed, notes }, null, 2));

  const rows = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const items = removed.filter((each) => each.kind === kind);
    const details = kind === 'image' ? items.map((each) => [`  ${each.name}`, megabytes(each.bytes)]) : [];
    return items.length > 0 ? [[counted(items.length, noun), megabytes(total(items))], ...details] : [];
  });
  for (const line of table(rows)) console.log(line);
  if (removed.length > 0) console.log(`${dryRun ? 'Would free' : 'Freed'} ${megabytes(total(removed))}.`);
  else console.log(`Nothing to remove.${all ? '' : ' --all also takes what can be built or downloaded again.'}`);
  for (const note of notes) console.error(note);
}

function total(items: { bytes: number }[]): number {
  return items.reduce((sum, { bytes }) => sum + bytes, 0);
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
