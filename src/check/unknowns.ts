import { resourceSchema } from '../schemas/resource-schemas.ts';
import { Evaluator, type Intrinsic, type Scope } from '../template/functions/evaluator.ts';
import { INTRINSICS } from '../template/functions/intrinsics.ts';
import { type Resolver, type Template, UNKNOWN } from '../template/model.ts';
import { parameterKind } from '../template/parameter-types.ts';
import { own } from '../template/values.ts';

// This file sets up the evaluator for a template whose parameters, account and resources are not known yet.

export interface Inputs {
  /** Parameter values by name. A parameter that is left out may be anything. */
  parameters: Record<string, string>;
  region?: string;
}

/** A list of unknown length still shows where a list does not belong. It is long, so that any index is in it. */
const UNKNOWN_LIST = Array.from({ length: 256 }, () => UNKNOWN);

const LIST_FUNCTIONS = Object.fromEntries(
  ['Fn::Split', 'Fn::GetAZs', 'Fn::Cidr'].map((name): [string, Intrinsic] => [
    name,
    (...call) => {
      const list = INTRINSICS[name]?.(...call);
      return list === UNKNOWN ? UNKNOWN_LIST : list;
    },
  ]),
);

export function scopeOf(template: Template, { parameters, region = UNKNOWN }: Inputs): Scope {
  const values = [...template.parameters].map(([name, { type, noEcho }]) => {
    const { fromSsm, list } = parameterKind(type);
    const value = (fromSsm ? undefined : own(parameters, name)) ?? UNKNOWN;
    return [name, { value: list && value === UNKNOWN ? UNKNOWN_LIST.join() : value, noEcho }] as const;
  });
  const pseudo = { region, accountId: UNKNOWN, stackId: UNKNOWN, stackName: UNKNOWN, notificationArns: UNKNOWN_LIST };
  return { template, parameters: Object.fromEntries(values), pseudo, conditions: new Map() };
}

export function evaluatorOf(scope: Scope, overrides: Record<string, Intrinsic> = {}): Evaluator {
  const resolver: Resolver = {
    ref: () => UNKNOWN,
    importValue: () => UNKNOWN,
    attribute(logicalId, name) {
      const attributes = resourceSchema(scope.template.resourceTypes.get(logicalId) ?? '')?.attributes ?? {};
      return own(attributes, name)?.list ? UNKNOWN_LIST : UNKNOWN;
    },
  };
  return new Evaluator(scope, resolver, { ...INTRINSICS, ...LIST_FUNCTIONS, ...overrides });
}

export function withDefaults(template: Template, inputs: Inputs): Inputs {
  const defaults = [...template.parameters].flatMap(([name, declared]) =>
    declared.default === undefined ? [] : [[name, declared.default] as const],
  );
  return { ...inputs, parameters: { ...Object.fromEntries(defaults), ...inputs.parameters } };
}

export function withoutSecrets(template: Template, inputs: Inputs): Inputs {
  const open = Object.entries(inputs.parameters).filter(([name]) => !template.parameters.get(name)?.noEcho);
  return { ...inputs, parameters: Object.fromEntries(open) };
}

/** Stands for an unknown value, because the schema check passes over a dynamic reference. */
export const STILL_A_REFERENCE = '{{resolve:ssm:unknown}}';
