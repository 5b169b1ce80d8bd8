// Reads the console's deploy form. `readForm` alone decides what each field shows and what is deployed, so the two agree.
import { checkTemplate, merged } from '../../check/check.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import { attempt } from '../../engine/definition/resolvers.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { lastRequestOf } from '../../engine/state/transition.ts';
import { ApiError } from '../../lib/api-error.ts';
import type {
  Conflict,
  DeployForm,
  FormFinding,
  LastRequest,
  ParameterField,
  Review,
} from '../../protocol/control/console.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { Masker } from '../../store/redactor.ts';
import type { ParameterValue, Template } from '../../template/model.ts';
import { parseTemplate } from '../../template/parse.ts';
import { normalized } from '../../template/read/syntax.ts';
import { own } from '../../template/values.ts';
import { PLACEHOLDER, Placeholders } from './placeholders.ts';

/** The name of a template that came through the API, which has none. */
const UNNAMED = '/template';

interface Tried {
  /** The part that the page may be given. */
  shown?: LastRequest;
  values: Record<string, ParameterValue>;
  placeholders: Placeholders;
}

function lastTried({ engine, services }: Records, stack: Stack | undefined): Tried {
  const placeholders = new Placeholders(engine.redactor.maskerFor(stack?.id ?? ''), services.context.secret);
  const last = stack && lastRequestOf(stack);
  if (!last) return { values: {}, placeholders };
  const { templateId, origin, parameters } = last.definition;
  const file = origin?.file ?? UNNAMED;
  const texts = Object.entries({ ...origin?.textIds, [file]: templateId }).map(
    ([path, id]) => [path, placeholders.hide(normalized(engine.texts.read(id)))] as const,
  );
  // A field may come back edited, with the placeholders that it was shown with.
  for (const { value } of Object.values(parameters)) placeholders.hide(value);
  const basis = { region: stack.region, name: stack.name, stackId: stack.id, askedAt: last.askedAt };
  const shown = { basis, file, texts: Object.fromEntries(texts), keep: last.disableRollback };
  return { shown, values: parameters, placeholders };
}

/** What Deploy again starts with. */
export function lastRequest(records: Records, stack: Stack): LastRequest {
  const { shown } = lastTried(records, stack);
  if (!shown) throw new ApiError('NotFound', `${stack.name} has only a change set so far.`, { status: 404 });
  return shown;
}

export interface Reading {
  /** The request has the secrets, and a value for each parameter that has one, so `up` takes none from the stack. */
  request: DeployRequest;
  fields: ParameterField[];
  conflict?: Conflict;
  /** Secrets that the form relies on and the server does not have. Each prevents a deployment. */
  missingSecrets: FormFinding[];
  mask: Masker;
}

export function readForm(records: Records, form: DeployForm): Reading {
  const { engine } = records;
  const { name, region, file, keep, basis } = form;
  const stack = basis && engine.stacks.find(basis.region, basis.stackId);
  const { values, placeholders } = lastTried(records, stack);
  const restored = (texts: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, placeholders.restore(text)]));
  const [texts, typed] = [restored(form.texts), restored(form.parameters)];
  // If the template cannot be read, the findings say why.
  const declared: Template['parameters'] = attempt(() => parseTemplate(texts[file] ?? '').parameters) ?? new Map();
  const account = engine.environment.account(region);
  const mask = engine.redactor.maskerFor(basis?.stackId ?? '');

  const chosen = new Map<string, string>();
  const erased: string[] = [];
  const fields = [...declared].map(([key, declaration]): ParameterField => {
    const { type, description, allowedValues } = declaration;
    const previous = form.inherits ? own(values, key) : undefined;
    // A deleted stack's secrets are gone, and the Default must not stand in for one unasked.
    const isErased = previous?.noEcho === true && stack?.status === 'DELETE_COMPLETE';
    const initial = isErased ? undefined : (previous?.value ?? declaration.default);
    const value = own(typed, key) ?? initial;
    if (value !== undefined) chosen.set(key, value);
    else if (isErased) erased.push(key);
    const noEcho = declaration.noEcho || previous?.noEcho === true;
    return {
      name: key,
      type,
      description: description && mask(description),
      noEcho,
      source: initial === undefined ? undefined : previous ? 'last-request' : 'default',
      initial: noEcho || initial === undefined ? undefined : placeholders.hide(initial),
      allowedValues: noEcho ? undefined : allowedValues?.map((each) => placeholders.hide(each)),
      suggestions: type.startsWith('AWS::EC2::') ? account.all(type) : [],
    };
  });
  const parameters = Object.fromEntries(chosen);
  return {
    request: { name, region, file, texts, parameters, keep, strict: false, waitFull: false, warm: false },
    fields,
    conflict: conflictOf(engine, form),
    missingSecrets: [
      ...erased.map((key) =>
        refusalOf(`The value of ${key} was erased when ${basis?.name} was deleted. Type it again.`),
      ),
      ...strayPlaceholders(texts, parameters),
    ],
    mask,
  };
}

/** A form may change only the stack that it started from, and only while nothing newer has been asked of that. */
function conflictOf({ stacks }: Engine, { region, name, basis }: DeployForm): Conflict | undefined {
  if (basis) {
    const current = stacks.find(basis.region, basis.name) ?? stacks.find(basis.region, basis.stackId);
    if (current?.id !== basis.stackId || lastRequestOf(current)?.askedAt !== basis.askedAt)
      return { kind: 'outdated', message: `${basis.name} has been deployed again since this form was opened.` };
  }
  const target = stacks.find(region, name);
  if (!target?.definition || target.id === basis?.stackId) return undefined;
  return { kind: 'name-taken', message: `There is already a stack ${name} in ${region}. Choose another name.` };
}

export function refusalOf(message: string): FormFinding {
  return { severity: 'error', rule: 'refused', message };
}

function strayPlaceholders(texts: Record<string, string>, parameters: Record<string, string>): FormFinding[] {
  const holders = [
    ...Object.entries(texts).map(([file, text]) => ({ holder: 'The template', file, text })),
    ...Object.entries(parameters).map(([holder, text]) => ({ holder, file: undefined, text })),
  ];
  return holders.flatMap(({ holder, file, text }) => {
    const [stray] = text.matchAll(PLACEHOLDER);
    if (!stray) return [];
    const message = `${holder} has ${stray[0]}, which stands for no secret of this form. Write the value in its place.`;
    const place = file === undefined ? undefined : { file, line: text.slice(0, stray.index).split('\n').length };
    return { ...refusalOf(message), ...place };
  });
}

/** The form's fields, and `check`'s findings with the values given so far. */
export function review({ request, fields, conflict, missingSecrets, mask }: Reading): Review {
  const { file, texts, parameters, region } = request;
  const findings = merged(checkTemplate(file, texts, { parameters, region }));
  return {
    parameters: fields,
    conflict,
    findings: [...missingSecrets, ...findings.map((finding) => ({ ...finding, message: mask(finding.message) }))],
  };
}
