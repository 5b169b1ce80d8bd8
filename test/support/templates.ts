import { bindTemplate } from '../../src/template/bind.ts';
import { TemplateError } from '../../src/template/diagnostic.ts';
import { resolveParameters } from '../../src/template/parameters.ts';
import { parseTemplate } from '../../src/template/parse.ts';

export const PSEUDO = {
  accountId: '123456789012',
  region: 'eu-west-2',
  stackId: 'arn:aws:cloudformation:eu-west-2:123456789012:stack/demo/1',
  stackName: 'demo',
  notificationArns: ['arn:topic'],
};

export const EMPTY_ACCOUNT = {
  ssmParameter: () => undefined,
  exists: () => false,
  describe: () => undefined,
  all: () => [],
};

/** Pretends that every resource exists, with values made from its name. */
export const DEPLOYED = {
  ref: (name) => `id-${name}`,
  attribute: (name, attribute) => `${name}/${attribute}`,
  importValue: (name) => `imported-${name}`,
};

export const TOPIC = { Type: 'AWS::SNS::Topic' };

/** Parses text, or sections that get a resource `Topic` unless they bring their own resources. */
export function parse(template) {
  return parseTemplate(
    typeof template === 'string' ? template : JSON.stringify({ Resources: { Topic: TOPIC }, ...template }),
  );
}

export function bind(template, given = {}) {
  const parsed = parse(template);
  return bindTemplate(parsed, resolveParameters(parsed, given, EMPTY_ACCOUNT), PSEUDO);
}

/** Sections in which the resource `Probe` holds an expression, beside a resource `Topic`. */
export function probing(expression, sections = {}) {
  const Probe = { ...TOPIC, Metadata: { Value: expression } };
  return { ...sections, Resources: { Topic: TOPIC, ...sections.Resources, Probe } };
}

export function problemsOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof TemplateError) return error.diagnostics;
    throw error;
  }
  throw new Error('The template was accepted');
}

export function problemOf(action) {
  return problemsOf(action)[0];
}
