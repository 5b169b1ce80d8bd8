import type { Stack } from '../../engine/records.ts';
import type { LastRequest, SourceView, Verdict } from '../../protocol/console.ts';
import type { Diagnosis } from '../../protocol/control.ts';
import type { JsonPath } from '../../protocol/json.ts';
import { locate } from '../../template/locate.ts';
import { normalized } from '../../template/read/syntax.ts';
import { deployedSource, sourceOf } from '../control/failures.ts';
import { why } from '../control/why.ts';
import type { Parts } from '../parts.ts';
import { startOf } from './deployment.ts';

/** The stack's template or, given a path, that place in the one last tried, which a rollback may have put aside. */
export function sourceView({ engine }: Parts, stack: Stack, path: JsonPath | undefined): SourceView {
  const { templateId, origin } = stack.definition ?? {};
  const { text, file } = path
    ? deployedSource(engine, stack, startOf(stack))
    : sourceOf(engine, { templateId, file: origin?.file });
  return { text: engine.redactor.redact(stack.id, normalized(text)), file, line: path && locate(text, path).line };
}

/** The templates last tried, unless one spells out a secret, and the plain values that a new request would not keep. */
export function lastRequest({ engine }: Parts, stack: Stack): LastRequest {
  const { definition, stableDefinition, status } = stack;
  const mask = engine.redactor.maskerFor(stack.id);
  const isPlain = (text: string): boolean => mask(text) === text;
  const { text, file = '/template' } = deployedSource(engine, stack, startOf(stack));
  const others = Object.entries(definition?.origin?.textIds ?? {}).map(([path, id]) => [path, engine.texts.read(id)]);
  const texts: LastRequest['texts'] = { ...Object.fromEntries(others), [file]: text };
  const lost = stableDefinition && status !== 'DELETE_COMPLETE' ? [] : Object.entries(definition?.parameters ?? {});
  return {
    file,
    texts: Object.values(texts).every(isPlain) ? texts : {},
    parameters: Object.fromEntries(
      lost.flatMap(([name, { value, noEcho }]) => (noEcho || !isPlain(value) ? [] : [[name, value]])),
    ),
  };
}

/** What `why` says, with the whole of each template that it points at. */
export async function verdictOn(parts: Parts, stack: Stack): Promise<Verdict> {
  const { engine } = parts;
  const mask = engine.redactor.maskerFor(stack.id);
  const { warnings, diagnosis } = await why(parts, stack);
  const family = diagnosis.length > 0 ? engine.stacks.family(stack) : [];
  const tried = family.map((member) => deployedSource(engine, member, startOf(stack)).text);
  const templates = [...new Set(tried)].map((text) => mask(normalized(text)));
  return {
    warnings: warnings.map(mask),
    diagnosis: diagnosis.map((each) => {
      const template = templates.findIndex((text) => holdsExcerpt(text, each));
      return { ...each, reason: each.reason && mask(each.reason), template: template < 0 ? undefined : template };
    }),
    templates,
  };
}

/** A template that came through the API has no file name to be known by. */
function holdsExcerpt(text: string, { excerpt }: Diagnosis): boolean {
  if (!excerpt) return false;
  const lines = text.split('\n').slice(excerpt.firstLine - 1);
  return excerpt.text.split('\n').every((start, index) => lines[index]?.startsWith(start));
}
