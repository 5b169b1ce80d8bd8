import { dirname, resolve } from 'node:path';
import type { Fault } from '../bootstrap/fault.ts';
import { isKnown } from '../bootstrap/text.ts';
import type { Traced } from '../bootstrap/traced.ts';
import { STACK_TYPE } from '../lib/statuses.ts';
import { type Template, UNKNOWN } from '../template/model.ts';
import { offer } from '../template/suggest.ts';
import { objectOf, textOf } from '../template/values.ts';
import type { Stack } from './stack.ts';
import type { Inputs } from './unknowns.ts';

const MOST_CHILDREN = 1000;
const MOST_CHARACTERS = 16_000_000;

/** Bounds how many nested templates are read, since templates that each nest the next twice grow exponentially. */
export class ChildAllowance {
  private children = 0;
  private characters = 0;

  admits(text: string): boolean {
    this.characters += text.length;
    return ++this.children <= MOST_CHILDREN && this.characters <= MOST_CHARACTERS;
  }
}

/** Templates by absolute path. */
export type Texts = Record<string, string>;

/** A nested stack whose template is a local file. */
export interface Child {
  logicalId: string;
  file: string;
  url: Traced;
  inputs: Inputs;
}

export function childrenOf(stack: Stack, file: string): Child[] {
  return stack.ofType(STACK_TYPE).flatMap((logicalId) => {
    const url = stack.valueAt(logicalId, 'Properties', 'TemplateURL');
    if (typeof url?.written !== 'string' || !isKnown(url.written) || /^\w+:\/\//.test(url.written)) return [];
    const passed = [...(stack.valueAt(logicalId, 'Properties', 'Parameters')?.members ?? [])].map(
      ([name, { text }]) => [name, text && isKnown(text.value) ? text.value : UNKNOWN] as const,
    );
    const inputs = { ...stack.inputs, parameters: Object.fromEntries(passed) };
    return { logicalId, file: resolve(dirname(file), url.written), url, inputs };
  });
}

/** Where a parent and its child disagree on parameters or outputs. */
export function interfaceFaults(stack: Stack, { logicalId, url, inputs }: Child, child: Template): Fault[] {
  const passed = stack.valueAt(logicalId, 'Properties', 'Parameters');
  const name = url.text?.value;
  const unknown = [...(passed?.members ?? [])]
    .filter(([key]) => !child.parameters.has(key))
    .map(([key, place]) => ({
      rule: 'unknown-parameter',
      place,
      message: `${name} declares no parameter ${key}.${offer(key, [...child.parameters.keys()])}`,
    }));
  const missing = [...child.parameters]
    .filter(([key, declared]) => declared.default === undefined && !Object.hasOwn(inputs.parameters, key))
    .map(([key]) => ({
      rule: 'missing-parameter',
      place: passed ?? url,
      message: `${name} has no Default for ${key}, so ${logicalId} must pass it.`,
    }));
  const outputs = Object.keys(objectOf(child.document.Outputs));
  const absent = stack.usesOfResource(logicalId).flatMap((use) => {
    const key = /^Outputs\.(.*)/.exec(textOf(use.attribute) ?? '')?.[1];
    if (key === undefined || outputs.includes(key)) return [];
    return {
      rule: 'missing-attribute',
      place: { path: use.path },
      message: `${name} has no output ${key}.${offer(key, outputs)}`,
    };
  });
  return [...unknown, ...missing, ...absent].map((fault) => ({ ...fault, certain: true }));
}
