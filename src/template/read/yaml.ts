import { FAILSAFE_SCHEMA, type LoadOptions, load, Type, YAMLException } from 'js-yaml';
import type { Json } from '../../lib/json.ts';
import { TemplateError } from '../diagnostic.ts';
import { splitAttribute } from '../functions/call.ts';
import { FUNCTION_NAMES } from '../functions/shapes.ts';
import { LIMITS } from '../limits.ts';
import { didYouMean } from '../suggest.ts';
import { notWellFormed, positionAt, TOO_DEEP } from './syntax.ts';
import { SCALAR_TYPES } from './yaml-scalars.ts';

const SHORT_FORMS = new Map(
  [...FUNCTION_NAMES, 'Fn::Transform', 'Fn::Length', 'Fn::ToJsonString'].map((name) => [
    `!${name.replace('Fn::', '')}`,
    name,
  ]),
);

function longForm(name: string, argument: Json): Json {
  if (name === 'Fn::GetAtt' && typeof argument === 'string') return { [name]: splitAttribute(argument) };
  return { [name]: argument ?? '' };
}

const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: SCALAR_TYPES,
  explicit: [...SHORT_FORMS].flatMap(([tag, name]) =>
    (['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type(tag, { kind, construct: (argument: Json) => longForm(name, argument) }),
    ),
  ),
});

const LIKELY_CAUSES: [sign: RegExp, hint: string][] = [
  [/^\uFFFD\uFFFD/, 'The file is in UTF-16. Save it as UTF-8.'],
  [/^\s*```/, 'Remove the Markdown fence around the template.'],
  [/^\s*\/[/*]/, 'Remove the comment at the top: JSON has none, and YAML writes them with #.'],
  [
    /(^ *|:)\u00A0/m,
    'The file has no-break spaces, as text copied from a web page does. Replace them with plain ones.',
  ],
];

const USUAL_CURES =
  'Indent with spaces, line up the keys of one level, quote values that hold ": ", and never put two short forms in a row.';

export function readYaml(text: string): Json {
  const options: LoadOptions & { maxDepth: number } = {
    schema: SCHEMA,
    maxDepth: LIMITS.nesting,
    // Of two equal keys the last one counts.
    json: true,
    listener(event, state) {
      // Only an alias has a value with neither a kind nor a tag of its own.
      const { kind, tag, result } = state as { kind: string | null; tag?: string | null; result: unknown };
      if (event === 'close' && kind === null && tag === null && result !== null) throw aliasError(text, state.position);
    },
  };
  try {
    return (load(text, options) ?? null) as Json;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = error.mark?.position ?? Math.max(0, text.lastIndexOf('\n---') + 1);
    throw notWellFormed('YAML', positionAt(text, offset), explain(error.reason, text));
  }
}

function explain(reason: string, text: string): string {
  const tag = /^unknown tag !<(.*)>$/.exec(reason)?.[1];
  if (tag) return `CloudFormation has no tag ${tag}.${didYouMean(tag, SHORT_FORMS.keys())}`;
  if (reason.startsWith('nesting exceeded')) return TOO_DEEP;
  if (reason.startsWith('unidentified alias')) return 'A value that starts with * needs quotes.';
  const hint = LIKELY_CAUSES.find(([sign]) => sign.test(text))?.[1] ?? USUAL_CURES;
  return `The YAML cannot be read: ${reason}. ${hint}`;
}

function aliasError(text: string, end: number): TemplateError {
  return new TemplateError([
    {
      rule: 'yaml-alias',
      awsMessage: 'Template error: YAML aliases are not allowed in CloudFormation templates',
      explanation: 'CloudFormation does not read aliases. Repeat the value, or keep it in Mappings.',
      path: [],
      position: positionAt(text, text.lastIndexOf('*', end)),
    },
  ]);
}
