import { type Step as Checks, readStep, readUpdates, STEP_KEYS } from '../../src/cli/testing/checks-file.ts';
import { type Field, readYamlFile } from '../../src/cli/testing/yaml-field.ts';
import { offer } from '../../src/template/suggest.ts';
import type { Entry } from './folder.ts';

/** One deployment of the stack. */
export interface Step extends Checks {
  entry: Entry;
}

export interface Expected {
  /** The creation, then each update. */
  steps: Step[];
  /** Why what is expected is a failure, and AWS's too. */
  onAws?: string;
}

/** The file maps a template's path to a case of a checks file. */
export async function readExpectations(file: string | undefined, folder: Entry[]): Promise<Map<Entry, Expected>> {
  const paths = folder.map(({ path }) => path);
  const entryAt = (path: string, field: Field): Entry =>
    folder[paths.indexOf(path)] ?? field.fail(`The folder has no template ${path}.${offer(path, paths)}`);

  const expectations = new Map<Entry, Expected>();
  for (const [path, field] of file === undefined ? [] : (await readYamlFile(file)).entries()) {
    const entry = entryAt(path, field);
    const { updates, onAws, ...keys } = field.object([...STEP_KEYS, 'updates', 'onAws']);
    const first = { ...(await readStep(keys)), entry };
    const steps = [first];
    const locate = (template: Field): string => entryAt(template.text(), template).path;
    for (const { template, ...update } of await readUpdates(updates, first, locate)) {
      steps.push({ ...update, entry: folder.find((each) => each.path === template) ?? (steps.at(-1) ?? first).entry });
    }
    // Otherwise a failure could be counted as a pass, or a pass as AWS's failure.
    const fails = steps.some(
      ({ failure, http }) => failure || http.some(({ closed, status }) => closed || status >= 400),
    );
    if (fails && !onAws) field.missing('onAws, the reason why AWS fails too');
    if (!fails) onAws?.fail('onAws goes with a failure, or with a URL that is closed or gives an error.');
    expectations.set(entry, { steps, onAws: onAws?.text() });
  }
  return expectations;
}

export async function nothingExpected(entry: Entry): Promise<Expected> {
  return { steps: [{ ...(await readStep({})), entry }] };
}
