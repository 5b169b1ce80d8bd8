import {
  type Capability,
  GetTemplate$,
  type GetTemplateInput,
  type GetTemplateOutput,
  GetTemplateSummary$,
  type GetTemplateSummaryInput,
  type GetTemplateSummaryOutput,
  type TemplateParameter,
  ValidateTemplate$,
  type ValidateTemplateInput,
  type ValidateTemplateOutput,
} from '@aws-sdk/client-cloudformation';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { parseSource, processedTextOf, type TemplateSource } from '../../../engine/definition/definition.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Definition } from '../../../engine/state/records.ts';
import { validationError } from '../../../lib/api-error.ts';
import { resourceSchema } from '../../../schemas/resource-schemas.ts';
import { requiredCapabilities } from '../../../template/capabilities.ts';
import type { ParameterDeclaration, Template } from '../../../template/model.ts';
import { findChangeSet } from './change-set-actions.ts';
import { findStack, onStack } from './find-stack.ts';
import { readTemplate } from './requests.ts';
import { unlessEmpty } from './shapes.ts';

export function templateActions(engine: Engine): Action[] {
  function get(input: GetTemplateInput, call: Call): GetTemplateOutput {
    const { StackName, ChangeSetName, TemplateStage } = input;
    if (!StackName && !ChangeSetName?.startsWith('arn:')) throw validationError('StackName is a required parameter.');
    const changeSet = ChangeSetName ? findChangeSet(engine, call, input) : undefined;
    const stack = changeSet
      ? {
          id: changeSet.stackId,
          name: changeSet.stackName,
          region: call.region,
          strict: false,
          definition: changeSet.definition,
        }
      : findStack(engine, call, StackName);
    const { definition } = stack;
    const textOf = (each: Definition): string =>
      TemplateStage === 'Original' ? engine.texts.read(each.templateId) : processedTextOf(engine, stack, each);
    return { TemplateBody: definition ? textOf(definition) : '', StagesAvailable: ['Original', 'Processed'] };
  }

  async function validate(input: ValidateTemplateInput, call: Call): Promise<ValidateTemplateOutput> {
    const template = parseSource(engine, await readTemplate(engine, call, input));
    return { ...overview(template), Parameters: [...template.parameters].map(parameterShape) };
  }

  function deployedTemplate(name: string, call: Call): TemplateSource {
    const { definition } = findStack(engine, call, name);
    if (!definition) throw validationError('GetTemplateSummary cannot be called on REVIEW_IN_PROGRESS stacks.');
    return { text: engine.texts.read(definition.templateId) };
  }

  async function summarize(input: GetTemplateSummaryInput, call: Call): Promise<GetTemplateSummaryOutput> {
    const source = input.StackName ? deployedTemplate(input.StackName, call) : await readTemplate(engine, call, input);
    const template = parseSource(engine, source);
    const { Metadata } = template.document;
    const types = [...new Set(template.resourceTypes.values())];
    return {
      ...overview(template),
      Parameters: [...template.parameters].map(([name, declaration]) => ({
        ...parameterShape([name, declaration]),
        ParameterType: declaration.type,
        ParameterConstraints: { AllowedValues: declaration.allowedValues },
      })),
      ResourceTypes: unlessEmpty([...template.resourceTypes.values()]),
      Version: '2010-09-09',
      Metadata: Metadata === undefined ? undefined : JSON.stringify(Metadata),
      ResourceIdentifierSummaries: unlessEmpty(
        types.map((type) => ({
          ResourceType: type,
          LogicalResourceIds: [...template.resourceTypes].filter(([, each]) => each === type).map(([id]) => id),
          ResourceIdentifiers: resourceSchema(type)?.primaryIdentifier,
        })),
      ),
    };
  }

  const ofStack = onStack(engine);
  return [
    action(GetTemplate$, get, ofStack),
    action(ValidateTemplate$, validate),
    action(GetTemplateSummary$, summarize, ofStack),
  ];
}

function overview(template: Template): Omit<ValidateTemplateOutput, 'Parameters'> {
  const { capabilities, types } = requiredCapabilities(template);
  return {
    Description: template.description,
    Capabilities: unlessEmpty(capabilities as Capability[]),
    CapabilitiesReason:
      types.length > 0 ? `The following resource(s) require capabilities: [${types.join(', ')}]` : undefined,
    DeclaredTransforms: unlessEmpty(template.transforms),
  };
}

function parameterShape([name, declaration]: [string, ParameterDeclaration]): TemplateParameter {
  return {
    ParameterKey: name,
    DefaultValue: declaration.default,
    NoEcho: declaration.noEcho,
    Description: declaration.description,
  };
}
