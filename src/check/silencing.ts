import type { Fault } from '../bootstrap/fault.ts';
import { type Json, listOf } from '../lib/json.ts';
import { TemplateError } from '../template/diagnostic.ts';
import { readDocument } from '../template/read/document.ts';
import { objectOf, own } from '../template/values.ts';
import type { Finding } from './finding.ts';

const COMMENT = /#\s*stackyard-ignore:?((?:[ ,]+[a-z-]+)+)/;

/** Whether a template silences a finding: in its Metadata, in the resource's, or in a comment on or above the line. */
export function silencerOf(text: string): (fault: Fault, finding: Finding) => boolean {
  if (!/stackyard/i.test(text)) return () => false;
  const comments = text.split('\n').map((line) => ({
    rules: COMMENT.exec(line)?.[1]?.split(/[ ,]+/) ?? [],
    isAlone: /^[\s"'-]*#/.test(line),
  }));
  const document = documentOf(text);
  const inMetadata = (owner: Json | undefined): Json[] =>
    listOf(objectOf(objectOf(objectOf(owner).Metadata).Stackyard).Ignore);
  return ({ place: { path } }, { rule, line }) => {
    const resource = path[0] === 'Resources' ? own(objectOf(objectOf(document).Resources), String(path[1])) : undefined;
    const [above, beside] = [comments[line - 2], comments[line - 1]];
    const lists = [inMetadata(document), inMetadata(resource), beside?.rules, above?.isAlone ? above.rules : []];
    return lists.some((rules) => rules?.includes(rule));
  };
}

function documentOf(text: string): Json {
  try {
    return readDocument(text);
  } catch (error) {
    if (error instanceof TemplateError) return {};
    throw error;
  }
}
