import { constraintError } from '../../services/constraints.ts';
import { tagConditionKeys } from '../../services/tags.ts';
import type { ActionOptions } from '../service-api.ts';

const MAX_NAMES = 10;

/** The distinct names of a call that takes several. */
export function checkNames(names: string[] = []): string[] {
  if (names.length > 0 && names.length <= MAX_NAMES) return [...new Set(names)];
  const rule = `have length ${names.length === 0 ? 'greater than or equal to 1' : `less than or equal to ${MAX_NAMES}`}`;
  throw constraintError('ValidationException', { member: 'names', value: `[${names.join(', ')}]`, rule });
}

const context: ActionOptions<unknown>['context'] = (_input, { region, services }, arn) =>
  tagConditionKeys(services.ssm.findParameter(region, arn)?.tags, 'aws:ResourceTag', 'ssm:resourceTag');

export function onParameter<Input>(nameOf: (input: Input) => string | undefined): ActionOptions<Input> {
  return { resources: (input, { region, services }) => [services.ssm.arnOf(region, nameOf(input) ?? '')], context };
}

export const onParameters: ActionOptions<{ Names: string[] | undefined }> = {
  resources: (input, { region, services }) => checkNames(input.Names).map((name) => services.ssm.arnOf(region, name)),
  context,
};

export const byName = onParameter((input: { Name: string | undefined }) => input.Name);
