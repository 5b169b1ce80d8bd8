// The state of the deploy form, and the ways in which choosing and editing files changes it.
import { DEFAULT_REGION } from '../../lib/regions.ts';
import { stackNameOf } from '../../lib/stack-name.ts';
import type { DeployForm } from '../../protocol/control/console.ts';
import { QUOTAS } from '../../template/limits.ts';
import { fileName } from '../format.ts';

type Texts = DeployForm['texts'];

export interface Draft extends DeployForm {
  /** The values of the template that was there before, which the user can have back. */
  cleared?: Pick<DeployForm, 'parameters' | 'inherits'>;
}

export const BLANK: Draft = {
  name: '',
  region: DEFAULT_REGION,
  file: '/template',
  texts: {},
  parameters: {},
  inherits: false,
  keep: false,
};

/** Gives the texts by file name, since a browser tells no paths. Their line ends are the editor's. */
export async function readFiles(files: File[]): Promise<Texts> {
  const read = files.map(async (file) => {
    if (file.size > QUOTAS.templateBytes)
      throw new Error(`${file.name} is larger than AWS's limit of ${QUOTAS.templateBytes} bytes.`);
    const bytes = await file.arrayBuffer();
    try {
      return [file.name, new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')] as const;
    } catch {
      throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8.`);
    }
  });
  return Object.fromEntries(await Promise.all(read));
}

/**
 * A chosen file replaces the one of its name, and joins the others if one of them nests it. Any other file is a new
 * root. `shown` is the file in the editor, which is the one replaced if several have that name.
 */
export function withFiles(draft: Draft, chosen: Texts, shown: string): Draft {
  const added = Object.fromEntries(Object.entries(chosen).map(([name, text]) => [pathFor(draft, name, shown), text]));
  const all = { ...draft.texts, ...added };
  const hasRoot = Boolean(all[draft.file]?.trim());
  const family = hasRoot ? familyOf(all, draft.file) : [];
  const strangers = Object.keys(added).filter((file) => !family.includes(file) && !Object.hasOwn(draft.texts, file));
  const [first] = strangers;
  if (first === undefined) return withTexts(draft, all);
  const root = strangers.find((file) => !strangers.some((other) => nests(all, other, file))) ?? first;
  const kept = [...familyOf(all, root), ...Object.keys(added)];
  return withRoot({ ...draft, texts: Object.fromEntries(kept.map((file) => [file, all[file] ?? ''])) }, root);
}

/** Values belong to a template, so they are cleared when the root's text becomes another template's. */
export function withTexts(draft: Draft, texts: Texts): Draft {
  const isSame = isRevision(draft.texts[draft.file] ?? '', texts[draft.file] ?? '');
  return { ...(isSame ? draft : withoutValues(draft)), texts };
}

/** The stack's name follows its root file's, unless the user gave it or the stack exists. */
export function withRoot(draft: Draft, file: string): Draft {
  const isNamed = draft.basis !== undefined || (draft.name !== '' && draft.name !== stackNameOf(draft.file));
  return { ...withoutValues(draft), file, name: isNamed ? draft.name : stackNameOf(file) };
}

function withoutValues(draft: Draft): Draft {
  const { parameters, inherits } = draft;
  if (!inherits && Object.keys(parameters).length === 0) return draft;
  return { ...draft, parameters: {}, inherits: false, cleared: { parameters, inherits } };
}

/** Whether two texts share over two thirds of the shorter one's lines. Commas divide JSON that is on one line. */
function isRevision(before: string, after: string): boolean {
  const linesOf = (text: string): Set<string> => new Set(text.split(/[\n,]/).flatMap((line) => line.trim() || []));
  const [old, now] = [linesOf(before), linesOf(after)];
  return [...old].filter((line) => now.has(line)).length * 3 > Math.min(old.size, now.size) * 2;
}

/** A new file goes into the root's folder. */
function pathFor({ texts, file: root }: Draft, name: string, shown: string): string {
  const namesakes = Object.keys(texts).filter((file) => fileName(file) === name);
  if (namesakes.includes(shown)) return shown;
  if (namesakes.length > 1) throw new Error(`Several files are called ${name}. Show the one to replace, then choose.`);
  return namesakes[0] ?? root.slice(0, root.lastIndexOf('/') + 1) + name;
}

/** A file and all that it nests, at any depth. */
function familyOf(texts: Texts, root: string): string[] {
  const family = new Set([root]);
  for (const parent of family) for (const file of Object.keys(texts)) if (nests(texts, parent, file)) family.add(file);
  return [...family];
}

/** The value of a nested stack's `TemplateURL` or an include's `Location`, outside comments, in YAML or JSON. */
const REFERENCE = /#.*|\b(?:TemplateURL|Location)["']?\s*:\s*["']?([^"'\n,}#]+)/g;

function nests(texts: Texts, parent: string, child: string): boolean {
  const references = [...(texts[parent] ?? '').matchAll(REFERENCE)];
  return parent !== child && references.some(([, path = '']) => fileName(path.trim()) === fileName(child));
}
