import { MASK } from '../lib/mask.ts';
import { bracketed, type Diagnostic, fail, Problems } from './diagnostic.ts';
import { LIMITS, QUOTAS } from './limits.ts';
import type { AccountLookups, ParameterDeclaration, ParameterValue, Template } from './model.ts';
import { checkConstraints } from './parameter-constraints.ts';
import { parameterKind, splitList, valueOfParameter } from './parameter-types.ts';
import { offer } from './suggest.ts';
import { own } from './values.ts';

/** Applies defaults and constraints, and reads the values that are kept in SSM. */
export function resolveParameters(
  template: Template,
  given: Record<string, string>,
  account: AccountLookups,
): Record<string, ParameterValue> {
  const problems = new Problems();
  checkNames(template, given, problems);
  const deadline = performance.now() + LIMITS.patternMilliseconds;
  const values = new Map<string, ParameterValue>();
  for (const [name, declared] of template.parameters) {
    const value = own(given, name) ?? declared.default;
    if (value === undefined) continue;
    problems.attempt(() => {
      checkSize(name, value);
      checkPinned(name, value);
      checkConstraints(name, declared, value, deadline);
      const stored = parameterKind(declared.type).fromSsm && { resolvedValue: fetch(name, declared, value, account) };
      values.set(name, { value, noEcho: declared.noEcho, ...stored });
    });
  }
  problems.throwIfAny();
  return Object.fromEntries(values);
}

/**
 * Finds the values of AWS-specific types that name nothing in the account. CloudFormation accepts the call, then fails
 * the stack.
 */
export function missingParameterValues(
  template: Template,
  values: Record<string, ParameterValue>,
  account: AccountLookups,
): Diagnostic[] {
  return [...template.parameters].flatMap(([name, declared]) => {
    const { item } = parameterKind(declared.type);
    if (!item.startsWith('AWS::')) return [];
    const exists = (value: string): boolean =>
      item === 'AWS::SSM::Parameter::Name' ? account.ssmParameter(value) !== undefined : account.exists(item, value);
    const missing = [valueOfParameter(declared, own(values, name))].flat().find((value) => !exists(value));
    if (missing === undefined) return [];
    const shown = declared.noEcho ? MASK : missing;
    return {
      rule: 'parameter-value-missing',
      path: ['Parameters', name],
      awsMessage: `Parameter validation failed: parameter value ${shown} for parameter name ${name} does not exist`,
      explanation: `${name} must name an existing ${item}, and this region has no "${shown}". Create it first, or give another value.`,
    };
  });
}

function checkNames({ parameters }: Template, given: Record<string, string>, problems: Problems): void {
  const names = [...parameters.keys()];
  const unknown = Object.keys(given).filter((name) => !parameters.has(name));
  for (const name of unknown) {
    problems.add(
      'unknown-parameter',
      ['Parameters'],
      names.length === 0
        ? 'Parameter values specified for a template which does not require them.'
        : `Parameters: ${bracketed(unknown)} do not exist in the template`,
      `The template declares no parameter ${name}.${offer(name, names)}`,
    );
  }
  const unset = names.filter((name) => (own(given, name) ?? parameters.get(name)?.default) === undefined);
  for (const name of unset) {
    problems.add(
      'missing-parameter',
      ['Parameters', name],
      `Parameters: ${bracketed(unset)} must have values`,
      `${name} has no Default, so it must be given a value.`,
    );
  }
}

function checkSize(name: string, value: string): void {
  if (Buffer.byteLength(value) <= QUOTAS.parameterBytes) return;
  fail(
    'quota',
    ['Parameters', name],
    `Template format error: Parameter '${name}' value length is greater than ${QUOTAS.parameterBytes}.`,
    `A value may be ${QUOTAS.parameterBytes} bytes at most. Split it over several parameters and join them.`,
  );
}

function checkPinned(name: string, value: string): void {
  if (!/\{\{resolve:ssm:[\w./-]+\}\}/.test(value)) return;
  fail(
    'dynamic-reference',
    ['Parameters', name],
    `Template error: parameter ${name} should not contain ssm versionless resolver`,
    'In a parameter, {{resolve:ssm:name:version}} needs its version. For the latest, use the type AWS::SSM::Parameter::Value<String>.',
  );
}

function fetch(name: string, declared: ParameterDeclaration, ssmName: string, account: AccountLookups): string {
  function refuse(awsMessage: string, explanation: string): never {
    fail('ssm-parameter', ['Parameters', name], awsMessage, explanation);
  }

  const shown = declared.noEcho ? MASK : ssmName;
  const stored = account.ssmParameter(ssmName);
  if (!stored) {
    refuse(
      `Unable to fetch parameters [${shown}] from parameter store for this account.`,
      `${name} takes the name of an SSM parameter, and this region has none called "${shown}".`,
    );
  }
  if (stored.type === 'SecureString') {
    refuse(
      `Parameters [${shown}] referenced by template have types not supported by CloudFormation.`,
      'A template parameter cannot read a SecureString. Use a dynamic reference in the property that needs it.',
    );
  }
  const { list } = parameterKind(declared.type);
  if (list !== (stored.type === 'StringList')) {
    refuse(
      `Types for SSM parameters [${shown}] defined in CFN template and SSM are incompatible`,
      `${declared.type} reads a ${list ? 'StringList' : 'String'}, but "${shown}" is a ${stored.type}.`,
    );
  }
  return list ? splitList(stored.value).join(',') : stored.value;
}
