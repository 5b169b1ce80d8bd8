import { createContext, Script } from 'node:vm';
import { ApiError } from '../../lib/api-error.ts';
import { runTimed } from '../../lib/timed-script.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ParameterChange, ParameterType, ParameterVersion } from './model.ts';

const CODE = 'ValidationException';
const MAX_LEVELS = 15;
const MAX_ARN_LENGTH = 1011;
const MAX_BYTES = { Standard: 4096, Advanced: 8192 };
const PATTERN_TIMEOUT_MS = 250;
const PATH_RULE =
  'If formed as a path, it can consist of sub-paths divided by slash symbol; each sub-path can be formed as a mix of letters, numbers and the following 3 symbols .-_';

export function invalid(message: string): ApiError {
  return new ApiError(CODE, message);
}

export function checkName(name: string, arn: string): void {
  checkLimits(CODE, 'name', name, { min: 1, max: 2048 });
  if (/^\/?aws/i.test(name))
    throw new ApiError('AccessDeniedException', `No access to reserved parameter name: ${name.replace(/^\//, '')}.`);
  const levels = name.replace(/^\//, '').split('/');
  if (/^\/?ssm/i.test(name) || !levels.every((level) => /^[\w.-]+$/.test(level))) {
    throw invalid(`Parameter name: can't be prefixed with "ssm" (case-insensitive). ${PATH_RULE}`);
  }
  if (levels.length > 1 && !name.startsWith('/')) throw invalid('Parameter name must be a fully qualified name.');
  if (levels.length > MAX_LEVELS) {
    const message = `A hierarchy can have a maximum of ${MAX_LEVELS} levels.`;
    throw new ApiError('HierarchyLevelLimitExceededException', message);
  }
  if (arn.length > MAX_ARN_LENGTH)
    throw invalid(`The parameter's ARN must be at most ${MAX_ARN_LENGTH} characters long.`);
}

export function isValidLabel(label: string): boolean {
  return /^(?!aws|ssm|\d)[\w.-]{1,100}$/i.test(label);
}

/** The version that `change` makes of `previous`, if AWS would accept it. */
export function nextVersion(change: ParameterChange, previous: ParameterVersion | undefined): ParameterVersion {
  const { value } = change;
  checkLimits(CODE, 'value', value, { min: 1, secret: true });
  checkLimits(CODE, 'type', change.type, { oneOf: ['SecureString', 'StringList', 'String'] });
  checkLimits(CODE, 'tier', change.tier, { oneOf: ['Standard', 'Advanced', 'Intelligent-Tiering'] });
  checkLimits(CODE, 'description', change.description, { max: 1024 });
  checkLimits(CODE, 'allowedPattern', change.allowedPattern, { max: 1024 });
  const type = (change.type as ParameterType | undefined) ?? previous?.type;
  if (!type) throw invalid('A parameter type is required when you create a parameter.');
  if (change.keyId !== undefined && type !== 'SecureString')
    throw invalid('KeyId is required for SecureString type parameter only.');
  const dataType = change.dataType ?? previous?.dataType ?? 'text';
  if (!['text', 'aws:ec2:image', 'aws:ssm:integration'].includes(dataType)) {
    throw invalid(`The following data type is not supported: ${dataType} (Data type names are all lowercase.)`);
  }
  const tier = tierOf(change, previous);
  if (Buffer.byteLength(value) > MAX_BYTES[tier]) {
    const cure = ' To create a larger parameter value, upgrade the parameter to use the advanced-parameter tier.';
    throw invalid(
      `${tier} tier parameters support a maximum parameter value of ${MAX_BYTES[tier]} characters.${tier === 'Standard' ? cure : ''}`,
    );
  }
  if (value.includes('{{') && value.includes('}}', value.indexOf('{{'))) {
    throw invalid(`Parameter value can't nest another parameter. Do not use "{{}}" in the value.`);
  }
  const allowedPattern = (change.allowedPattern ?? previous?.allowedPattern) || undefined;
  if (allowedPattern) checkPattern(allowedPattern, value);
  return {
    version: (previous?.version ?? 0) + 1,
    type,
    value,
    tier,
    dataType,
    description: (change.description ?? previous?.description) || undefined,
    allowedPattern,
    keyId: type === 'SecureString' ? (change.keyId ?? 'alias/aws/ssm') : undefined,
    labels: [],
    modifiedAt: Date.now(),
    modifiedBy: change.modifiedBy,
  };
}

function tierOf({ tier, value }: ParameterChange, previous: ParameterVersion | undefined): ParameterVersion['tier'] {
  if (previous?.tier === 'Advanced' && tier === 'Standard') {
    throw invalid(
      "This parameter uses the advanced-parameter tier. You can't downgrade a parameter from the advanced-parameter tier to the standard-parameter tier. If necessary, you can delete the advanced parameter and recreate it as a standard parameter.",
    );
  }
  const outgrown = tier === 'Intelligent-Tiering' && Buffer.byteLength(value) > MAX_BYTES.Standard;
  return tier === 'Advanced' || outgrown ? 'Advanced' : (previous?.tier ?? 'Standard');
}

function checkPattern(pattern: string, value: string): void {
  let matches: unknown;
  try {
    // Only a script can be given a time limit, and a pattern that backtracks would otherwise hold up the server.
    const expression = new RegExp(`^(?:${pattern})$`, /\\p\{/i.test(pattern) ? 'u' : '');
    matches = runTimed(new Script('expression.test(value)'), createContext({ expression, value }), PATTERN_TIMEOUT_MS);
  } catch (cause) {
    const explanation = (cause as Error).message;
    throw new ApiError('InvalidAllowedPatternException', `The allowed pattern is not valid: ${pattern}`, {
      explanation,
    });
  }
  if (!matches) {
    const message = `Parameter value, cannot be validated against allowedPattern: ${pattern}`;
    throw new ApiError('ParameterPatternMismatchException', message);
  }
}
