import type { Fault } from '../../bootstrap/fault.ts';
import { placeOf } from '../../bootstrap/traced.ts';
import type { JsonObject } from '../../lib/json.ts';
import { bindTemplate } from '../../template/bind.ts';
import type { Violation } from '../../template/constraints/inspection.ts';
import { uniqueProperties } from '../../template/constraints/unique-names.ts';
import { violationsOf } from '../../template/constraints/violations.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { resolveDynamicReferences } from '../../template/dynamic-references.ts';
import { usesOf } from '../../template/functions/uses.ts';
import { type AccountLookups, type Template, UNKNOWN } from '../../template/model.ts';
import { resolveParameters } from '../../template/parameters.ts';
import { conformProperties } from '../../template/properties.ts';
import { resolveResource } from '../../template/resolve.ts';
import { checkRules } from '../../template/rules.ts';
import { mapMembers, objectOf } from '../../template/values.ts';
import { refusalsOf } from '../finding.ts';
import type { Stack } from '../stack.ts';
import { evaluatorOf, type Inputs, STILL_A_REFERENCE, scopeOf } from '../unknowns.ts';

// This file runs a deployment's own validation offline, and reports what it would refuse.

const NO_ACCOUNT: AccountLookups = {
  ssmParameter: () => undefined,
  exists: () => true,
  describe: () => undefined,
  all: () => [],
};

/** The constraints and Rules that the known parameter values break. */
export function parameterFaults(template: Template, inputs: Inputs): Fault[] {
  const unset = Object.fromEntries([...template.parameters.keys()].map((name) => [name, UNKNOWN]));
  const constraints = refusalsOf(() => resolveParameters(template, { ...unset, ...inputs.parameters }, NO_ACCOUNT));
  const { parameters, pseudo } = scopeOf(template, inputs);
  const isKnown = (name: string): boolean =>
    name === 'AWS::Region' ? inputs.region !== undefined : parameters[name]?.value.includes(UNKNOWN) === false;
  const Rules = mapMembers(objectOf(template.document.Rules), (rule) =>
    usesOf(rule, []).every(({ name }) => isKnown(name)) && !/"Fn::(RefAll|ValueOf)/.test(JSON.stringify(rule))
      ? rule
      : undefined,
  );
  const decidable = { ...template, document: { ...template.document, Rules } };
  return [
    ...constraints.filter(({ rule }) => rule !== 'ssm-parameter'),
    ...refusalsOf(() => checkRules(decidable, parameters, pseudo, NO_ACCOUNT)),
  ];
}

/** What a deployment refuses once the conditions are settled. */
export function validationFaults(stack: Stack): Fault[] {
  const { template, scope } = stack;
  const Conditions = Object.fromEntries(
    [...scope.conditions].map(([name, holds]) => [name, { 'Fn::Equals': ['true', String(holds)] }]),
  );
  const settled = { ...template, document: { ...template.document, Conditions } };
  const binding = refusalsOf(() => {
    const [first, ...others] = bindTemplate(settled, scope.parameters, scope.pseudo).lateProblems;
    if (first) throw new TemplateError([first, ...others]);
  }).filter(
    // A policy that a parameter decides is known to a deployment, though not here.
    ({ rule, message }) => rule !== 'removal-policy' || !message.includes('known before deployment'),
  );
  if (binding.some(({ rule }) => rule === 'too-large')) return binding;
  const evaluator = evaluatorOf(scope);
  const properties = [...stack.resources].flatMap(([logicalId, definition]) => {
    if (evaluator.exhausted) return [];
    let resolved: JsonObject = {};
    const type = stack.typeOf(logicalId) ?? '';
    const unresolved = refusalsOf(() => (resolved = resolveResource(logicalId, definition, evaluator).properties));
    if (unresolved.length > 0) return unresolved;
    let masked: JsonObject | undefined;
    const faults = refusalsOf(() => {
      masked = resolveDynamicReferences(resolved, () => STILL_A_REFERENCE, type);
      conformProperties(type, masked);
    });
    if (masked) faults.push(...violationsOf(type, masked, stack.inputs.region).map(faultOf));
    return faults.map((fault) => {
      const root = stack.valueAt(logicalId, 'Properties');
      return { ...fault, place: root ? placeOf(root, fault.place.path.slice(1)) : { path: ['Resources', logicalId] } };
    });
  });
  return [...binding, ...properties];
}

function faultOf({ rule, path, explanation, refusal }: Violation): Fault {
  return { rule, place: { path: ['Properties', ...path] }, message: explanation, certain: refusal !== undefined };
}

/** Resources that take a name which an earlier one of their type has. Values that are written alike are the same. */
export function duplicateNameFaults(stack: Stack): Fault[] {
  const owners = new Map<string, string>();
  return [...stack.resources.keys()].flatMap((logicalId) => {
    const type = stack.typeOf(logicalId) ?? '';
    const properties = uniqueProperties(type);
    const name = properties.at(-1);
    const place = name === undefined ? undefined : stack.valueAt(logicalId, 'Properties', name);
    if (!place || place.json === '') return [];
    const values = properties.map(
      (property) =>
        stack.textAt(logicalId, 'Properties', property) ?? stack.valueAt(logicalId, 'Properties', property)?.written,
    );
    const key = JSON.stringify([type, ...values]);
    const owner = owners.get(key);
    if (owner === undefined) owners.set(key, logicalId);
    const message = `${owner} has the same ${name}, which must be unique.`;
    return owner === undefined ? [] : { rule: 'duplicate-name', place, message, certain: true };
  });
}
