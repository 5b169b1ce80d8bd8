import { validationError } from '../../lib/api-error.ts';
import { requiredCapabilities } from '../../template/capabilities.ts';
import { type Diagnostic, TemplateError } from '../../template/diagnostic.ts';
import { declaredTransforms } from '../../template/expand/declared-transforms.ts';
import type { BoundTemplate, Template } from '../../template/model.ts';
import { type Deployer, MissingPermission } from '../contract.ts';
import { TemplateRefusal } from '../errors.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Origin } from '../state/records.ts';

// These checks refuse a template that does more than its request allows.

export function checkCapabilities(
  template: Template,
  request: { text: string; origin?: Origin; capabilities: string[]; reviewed?: boolean },
): void {
  const granted = new Set(request.capabilities);
  if (granted.has('CAPABILITY_NAMED_IAM')) granted.add('CAPABILITY_IAM');
  if (request.reviewed) granted.add('CAPABILITY_AUTO_EXPAND');
  const missing = requiredCapabilities(template).capabilities.filter((capability) => !granted.has(capability));
  if (missing.length === 0) return;
  const diagnostic = {
    rule: 'missing-capability',
    awsMessage: `Requires capabilities : [${missing.join(', ')}]`,
    explanation: `The request must acknowledge ${missing.join(' and ')}.`,
    path: [],
  };
  const source = { text: request.text, file: request.origin?.file };
  throw new TemplateRefusal([diagnostic], source, 'InsufficientCapabilitiesException');
}

export function refuseRecordedTypes(engine: EngineState, template: BoundTemplate): void {
  const [first, ...others] = [...template.resources.values()]
    .filter(({ type }) => engine.environment.handlerFor(type).recorded)
    .map(
      ({ logicalId, type }): Diagnostic => ({
        rule: 'recorded-type',
        awsMessage: `${logicalId} is of type ${type}, which Stackyard only records.`,
        explanation: 'A recorded resource does nothing, and --strict refuses those.',
        path: ['Resources', logicalId, 'Type'],
      }),
    );
  if (first) throw new TemplateError([first, ...others]);
}

export function checkAllowedTypes(template: Template, patterns: string[]): void {
  const isAllowed = (type: string): boolean =>
    patterns.some((pattern) => (pattern.endsWith('::*') ? type.startsWith(pattern.slice(0, -1)) : type === pattern));
  const refused = [...template.resourceTypes.values()].find((type) => !isAllowed(type));
  if (refused === undefined) return;
  throw validationError(`Resource type ${refused} is not allowed by parameter ResourceTypes [${patterns.join(', ')}]`);
}

/** A stack's service role acts in place of whoever calls, whether or not that caller could have passed the role. */
export function deployerOf({ roleArn, caller }: { roleArn?: string; caller?: Deployer }): Deployer | undefined {
  return roleArn === undefined ? caller : { kind: 'service-role', arn: roleArn };
}

/** Returns the failure of the first transform that the deployer may not use, if there is one. */
export function refusedTransform(
  { environment }: EngineState,
  deployer: Deployer,
  region: string,
  template: Template,
): Diagnostic | undefined {
  for (const { name, path } of declaredTransforms(template.document)) {
    try {
      environment.authorizeTransform(deployer, region, name);
    } catch (error) {
      if (!(error instanceof MissingPermission)) throw error;
      return { rule: 'missing-permission', path, awsMessage: error.message, explanation: error.explanation ?? '' };
    }
  }
  return undefined;
}

export function checkServiceRole({ environment }: Pick<EngineState, 'environment'>, roleArn: string | undefined): void {
  if (roleArn === undefined || environment.canAssumeRole(roleArn)) return;
  throw validationError(
    `Role ${roleArn} is invalid or cannot be assumed`,
    'The role must exist and trust cloudformation.amazonaws.com.',
  );
}
