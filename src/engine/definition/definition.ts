import { dirname, resolve } from 'node:path';
import { validationError } from '../../lib/api-error.ts';
import type { Json, JsonObject } from '../../lib/json.ts';
import { bindTemplate } from '../../template/bind.ts';
import { type Diagnostic, TemplateError } from '../../template/diagnostic.ts';
import { withKnownText } from '../../template/expand/known-value.ts';
import { LANGUAGE_EXTENSIONS } from '../../template/expand/language-extensions.ts';
import { Evaluator } from '../../template/functions/evaluator.ts';
import type { BoundTemplate, PseudoParameters, Template } from '../../template/model.ts';
import { missingParameterValues, resolveParameters } from '../../template/parameters.ts';
import { checkRules } from '../../template/rules.ts';
import { importedSecretsOf, secretsOf } from '../../template/secrets.ts';
import { expandTransforms, type MacroCall } from '../../template/transforms.ts';
import type { Deployer, Tag } from '../contract.ts';
import { TemplateRefusal } from '../errors.ts';
import type { EngineState } from '../state/engine-state.ts';
import type { Import } from '../state/exports.ts';
import type { Definition, Origin, StackIdentity } from '../state/records.ts';
import {
  checkAllowedTypes,
  checkCapabilities,
  checkServiceRole,
  deployerOf,
  refusedTransform,
  refuseRecordedTypes,
} from './permission-checks.ts';
import { importsOf } from './resolvers.ts';
import { checkSsmReferences } from './ssm-references.ts';

// A definition is a template with its parameters and settings. This file checks and stores one, and reads it back.

export interface TemplateSource {
  text: string;
  origin?: Origin;
}

export interface DefinitionRequest extends TemplateSource {
  parameters: Record<string, string>;
  tags: Tag[];
  capabilities: string[];
  notificationArns: string[];
  roleArn?: string;
  /** Who asks, unless it is the account itself. */
  caller?: Deployer;
  rollbackConfiguration?: JsonObject;
  /** Patterns such as `AWS::EC2::*`, outside which no resource may be. */
  allowedTypes?: string[];
  /** A change set shows what a transform does, so it needs no capability to expand one. */
  reviewed?: boolean;
}

/** Makes every check that AWS makes before it accepts a template, and stores the template. */
export async function prepareDefinition(
  engine: EngineState,
  stack: StackIdentity,
  request: DefinitionRequest,
): Promise<Definition> {
  const { text, origin, reviewed: _, caller, allowedTypes, parameters: given, ...settings } = request;
  const missingTopic = settings.notificationArns.find((topic) => !engine.environment.hasTopic(topic));
  if (missingTopic) throw validationError(`Topic does not exist: ${missingTopic}`);
  checkServiceRole(engine, settings.roleArn);
  const deployer = deployerOf({ roleArn: settings.roleArn, caller });
  try {
    const original = engine.texts.parse(text);
    const parameters = resolveParameters(original, given, engine.environment.account(stack.region, deployer));
    for (const secret of secretsOf(original, parameters)) engine.redactor.remember(stack.id, secret);
    checkCapabilities(original, request);
    const pseudo = pseudoParameters(engine, stack, settings.notificationArns);
    const fetchInclude = async (location: string): Promise<string> =>
      (await readSource(engine, location, origin, deployer)).text;
    const runMacro = (call: MacroCall): Promise<Json> => engine.environment.runMacro(stack, call);
    const refused = deployer && refusedTransform(engine, deployer, stack.region, original);
    const { processed, transformFailure = refused } = refused
      ? {}
      : await expand(original, { parameters, pseudo, fetchInclude, runMacro });
    const template = processed === undefined ? original : engine.texts.parse(processed);
    if (!transformFailure) {
      checkCapabilities(template, request);
      if (allowedTypes) checkAllowedTypes(template, allowedTypes);
      const bound = bindTemplate(template, parameters, pseudo);
      if (stack.strict) refuseRecordedTypes(engine, bound);
      const written = text + processed + JSON.stringify(parameters);
      if (written.includes('ImportValue')) rememberImportedSecrets(engine, stack, template, importsOf(bound));
      if (written.includes('resolve:')) checkSsmReferences(engine, stack, bound, deployer);
    }

    return {
      ...settings,
      templateId: engine.texts.save(text),
      processedTemplateId: processed === undefined ? undefined : engine.texts.save(processed),
      transformFailure,
      origin,
      description: template.description,
      parameters,
    };
  } catch (error) {
    throw asRefusal(error, request);
  }
}

/** AWS runs transforms after it has accepted the call, so their failure is the stack's or the change set's. */
async function expand(
  ...what: Parameters<typeof expandTransforms>
): Promise<{ processed?: string; transformFailure?: Diagnostic }> {
  try {
    return { processed: await expandTransforms(...what) };
  } catch (error) {
    if (error instanceof TemplateError) return { transformFailure: error.diagnostics[0] };
    throw error;
  }
}

/** Masks in the importing stack whatever is secret in the values that it imports. */
export function rememberImportedSecrets(
  { exports, redactor }: Pick<EngineState, 'exports' | 'redactor'>,
  stack: StackIdentity,
  template: Template,
  imports: Import[],
): void {
  const secrets = [...new Set(imports.map(({ exportName }) => exportName))].flatMap((name) => {
    const exported = exports.find(stack.region, name);
    return exported ? redactor.secretsIn(exported.stackId, exported.value) : [];
  });
  for (const secret of importedSecretsOf(template, secrets)) redactor.remember(stack.id, secret);
}

/** Makes the checks of parameter values that AWS makes once the operation has begun. */
export function checkParameterValues(engine: EngineState, stack: StackIdentity, definition: Definition): void {
  const template = templateOf(engine, definition);
  const account = engine.environment.account(stack.region);
  const [missing] = missingParameterValues(template, definition.parameters, account);
  if (missing) throw new TemplateError([missing]);
  checkRules(template, definition.parameters, pseudoParameters(engine, stack, definition.notificationArns), account);
}

export function parseSource(engine: EngineState, source: TemplateSource): Template {
  try {
    return engine.texts.parse(source.text);
  } catch (error) {
    throw asRefusal(error, source);
  }
}

/** Turns a template's problems into the API's error. Other errors pass unchanged. */
function asRefusal(error: unknown, { text, origin }: TemplateSource): unknown {
  return error instanceof TemplateError ? new TemplateRefusal(error.diagnostics, { text, file: origin?.file }) : error;
}

/** Reads what a template refers to: a local file that came along with it, or an object in S3. */
export async function readSource(
  engine: EngineState,
  location: string,
  from: Origin | undefined,
  deployer: Deployer | undefined,
): Promise<TemplateSource> {
  const file = from && resolve(dirname(from.file), location);
  const textId = file === undefined ? undefined : from?.textIds[file];
  if (from && file && textId) return { text: engine.texts.read(textId), origin: { ...from, file } };
  return { text: await engine.environment.readUrl(location, deployer) };
}

export function valuesOf({ parameters }: Definition): Record<string, string> {
  return Object.fromEntries(Object.entries(parameters).map(([name, { value }]) => [name, value]));
}

export function templateOf(engine: EngineState, definition: Definition): Template {
  return engine.texts.template(definition.processedTemplateId ?? definition.templateId);
}

/**
 * Returns the processed template as AWS shows it. AWS::LanguageExtensions resolves the text that parameters decide. The
 * template that is deployed keeps those functions, so that an explanation can trace a value to where it is written.
 */
export function processedTextOf(engine: EngineState, stack: StackIdentity, definition: Definition): string {
  const { templateId, processedTemplateId, parameters, notificationArns } = definition;
  if (!processedTemplateId || !engine.texts.template(templateId).transforms.includes(LANGUAGE_EXTENSIONS)) {
    return engine.texts.read(processedTemplateId ?? templateId);
  }
  const template = templateOf(engine, definition);
  const pseudo = pseudoParameters(engine, stack, notificationArns);
  const evaluator = new Evaluator({ template, parameters, pseudo, conditions: new Map() });
  return JSON.stringify(withKnownText(template.document, evaluator));
}

export function bindDefinition(
  engine: EngineState,
  stack: StackIdentity,
  definition: Definition | undefined,
): BoundTemplate {
  if (!definition) throw new Error(`Stack ${stack.name} has no template.`);
  if (definition.transformFailure) throw new TemplateError([definition.transformFailure]);
  const pseudo = pseudoParameters(engine, stack, definition.notificationArns);
  return bindTemplate(templateOf(engine, definition), definition.parameters, pseudo);
}

function pseudoParameters(engine: EngineState, stack: StackIdentity, notificationArns: string[]): PseudoParameters {
  const { accountId } = engine.environment;
  return { accountId, region: stack.region, stackId: stack.id, stackName: stack.name, notificationArns };
}
