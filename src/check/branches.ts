import { createHash } from 'node:crypto';
import { listOf } from '../lib/json.ts';
import { conditionOrder } from '../template/checks/conditions.ts';
import { callOf } from '../template/functions/call.ts';
import type { Intrinsic, Scope } from '../template/functions/evaluator.ts';
import { argumentsOf, INTRINSICS } from '../template/functions/intrinsics.ts';
import { UNKNOWN } from '../template/model.ts';
import { parameterKind } from '../template/parameter-types.ts';
import { objectOf, textOf } from '../template/values.ts';
import { evaluatorOf } from './unknowns.ts';

export type Branch = Map<string, boolean>;

const MOST_GUESSES = 128;
const USUAL_BRANCHES = 8;
const MOST_BRANCHES = 24;

/**
 * The ways that a template's conditions can come out. Each unknown that they compare is in turn each value that it
 * is compared with, and none of them. Of too many ways a sample is kept, with each condition both true and false.
 */
export function branchesOf(scope: Scope): Branch[] {
  const order = conditionOrder(scope.template.document);
  const candidates = new Map<string, Set<string>>();
  const settle = (guesses: Map<string, string | undefined>): Branch => {
    const conditions: Branch = new Map();
    const evaluator = evaluatorOf({ ...scope, conditions }, { 'Fn::Equals': guessingEquals(guesses, candidates) });
    const definitions = objectOf(scope.template.document.Conditions);
    for (const name of order) conditions.set(name, evaluator.isTrue(definitions[name], ['Conditions', name]));
    return conditions;
  };
  // The first evaluation only learns what is compared.
  settle(new Map());
  const unknowns = [...candidates].map(([subject, values]) => ({ subject, values: [...values] }));
  const total = unknowns.reduce((product, { values }) => product * values.length, 1);
  const branches = new Map<string, Branch>();
  for (let turn = 0; turn < Math.min(total, MOST_GUESSES); turn++) {
    let rest = turn;
    const guesses = unknowns.map(({ subject, values }) => {
      const pick = total > MOST_GUESSES ? scatter(`${turn} ${subject}`) : rest;
      rest = Math.floor(rest / values.length);
      return [subject, values[pick % values.length]] as const;
    });
    const branch = settle(new Map(guesses));
    branches.set([...branch.values()].join(), branch);
  }
  return sample([...branches.values()]);
}

function guessingEquals(guesses: Map<string, string | undefined>, candidates: Map<string, Set<string>>): Intrinsic {
  return (argument, path, evaluator) => {
    const values = argumentsOf(argument, path, evaluator);
    if (!values.includes(UNKNOWN)) return INTRINSICS['Fn::Equals']?.(argument, path, evaluator);
    const unknown = listOf(argument).filter((_, index) => values[index] === UNKNOWN);
    const compared = textOf(values.find((value) => value !== UNKNOWN)) ?? '';
    const call = unknown.length === 1 ? callOf(unknown[0]) : undefined;
    const declared = evaluator.scope.template.parameters.get((call?.name === 'Ref' && textOf(call.argument)) || '');
    const allowed = declared && !parameterKind(declared.type).fromSsm ? declared.allowedValues : undefined;
    const subject = JSON.stringify(unknown);
    const possible = candidates.get(subject) ?? new Set(allowed?.length ? allowed : [UNKNOWN]);
    candidates.set(subject, allowed ? possible : possible.add(compared));
    return String(guesses.get(subject) === compared);
  };
}

function scatter(seed: string): number {
  return createHash('sha256').update(seed).digest().readUInt32BE();
}

function sample(branches: Branch[]): Branch[] {
  const seen = new Set<string>();
  const novel = branches.filter((branch, index) => {
    const before = seen.size;
    for (const outcome of branch) seen.add(outcome.join());
    return index < USUAL_BRANCHES || seen.size > before;
  });
  return novel.slice(0, MOST_BRANCHES);
}

/** Describes what the branches with a fault share and the others lack, such as `IsProd is true`. */
export function describeBranches(some: Branch[], all: Branch[]): string {
  let others = all.filter((branch) => !some.includes(branch));
  const shared = [...(some[0] ?? [])].filter(([name, value]) => some.every((branch) => branch.get(name) === value));
  const remaining = ([name, value]: [string, boolean]): Branch[] => others.filter((each) => each.get(name) === value);
  const reasons: string[] = [];
  for (const outcome of shared.sort((a, b) => remaining(a).length - remaining(b).length)) {
    if (remaining(outcome).length === others.length) continue;
    others = remaining(outcome);
    reasons.push(outcome.join(' is '));
  }
  return reasons.join(' and ') || 'the conditions come out a certain way';
}
