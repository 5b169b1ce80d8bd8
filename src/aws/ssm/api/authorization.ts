import type { Call } from '../../../api/call.ts';
import type { ActionOptions } from '../../../api/service-api.ts';
import { constraintError } from '../../common/constraints.ts';
import { tagConditionKeys } from '../../common/tags.ts';
import { authorizeKeyUse } from '../../kms/authorize.ts';

// This file gives the ARNs and the condition keys by which a call on parameters is authorised.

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

/** Under a customer's key, whoever decrypts or writes a SecureString needs that key too. */
export function authorizeKey(
  call: Call,
  { keyId, arn }: { keyId?: string | undefined; arn: string },
  action: string,
): void {
  authorizeKeyUse(call, {
    keyName: keyId,
    service: 'ssm',
    action,
    encryptionContext: { PARAMETER_ARN: arn },
    unusable: ['InvalidKeyId', `Invalid keyId ${keyId}`],
  });
}
