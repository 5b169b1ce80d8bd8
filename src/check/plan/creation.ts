import { shown } from '../../bootstrap/text.ts';
import { sortGraph } from '../../lib/graph.ts';
import type { GuestMode } from '../../lib/guest-kinds.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { PlannedResource, StackPlan } from '../../protocol/control/plan.ts';
import { isNamedValue, usesOfResource } from '../../template/functions/uses.ts';
import { normalized } from '../../template/read/syntax.ts';
import { SourceMap } from '../../template/source-map.ts';
import { own } from '../../template/values.ts';
import { branchesOf } from '../branches.ts';
import { checkTemplate, merged } from '../check.ts';
import { faultsIn } from '../finding.ts';
import { guestOf } from '../guests.ts';
import { loadTemplate } from '../load.ts';
import { bootOf, GROUP, INSTANCE, machinesOf, WAIT_CONDITION } from '../machines.ts';
import { ChildAllowance, childrenOf, type Texts } from '../nested.ts';
import { Stack } from '../stack.ts';
import { type Inputs, scopeOf, withDefaults, withoutSecrets } from '../unknowns.ts';
import { stepsOf } from './steps.ts';

/** The plan of a stack that does not exist yet, from its templates alone. */
export function planCreation({ name, region, file, texts, parameters, guests }: DeployRequest): StackPlan {
  const inputs = { parameters, region };
  const planner = new Planner(texts, guests);
  const waves = planner.wavesOf(file, inputs, []);
  const errors = merged(checkTemplate(file, texts, inputs)).filter(({ severity }) => severity === 'error');
  return { stack: name, region, operation: 'create', waves, changes: [], notes: [...planner.notes], errors };
}

class Planner {
  readonly notes = new Set<string>();
  private readonly allowance = new ChildAllowance();

  constructor(
    private readonly texts: Texts,
    private readonly guests: GuestMode | undefined,
  ) {}

  wavesOf(file: string, inputs: Inputs, parents: string[]): PlannedResource[][] {
    const text = normalized(this.texts[file] ?? '');
    const stack = this.stackOf(text, inputs);
    if (!stack) return [];
    const graph = new Map(
      [...stack.resources].map(([logicalId, definition]) => {
        const names = usesOfResource(logicalId, definition, stack.taken)
          .filter(isNamedValue)
          .map(({ name }) => name);
        return [logicalId, [...new Set(names)].filter((name) => stack.resources.has(name))];
      }),
    );
    const depths = new Map<string, number>();
    for (const logicalId of sortGraph(graph).order) {
      depths.set(logicalId, Math.max(0, ...(graph.get(logicalId) ?? []).map((name) => (depths.get(name) ?? 0) + 1)));
    }
    const [machines, source, lineage] = [machinesOf(stack), new SourceMap(text), [...parents, file]];
    const children = childrenOf(stack, file).filter(
      (child) => own(this.texts, child.file) !== undefined && !lineage.includes(child.file),
    );
    const waves: PlannedResource[][] = [];
    for (const [resource, dependsOn] of graph) {
      const [type = '', depth] = [stack.typeOf(resource), depths.get(resource)];
      if (depth === undefined) continue;
      const boot = type === INSTANCE || type === GROUP ? bootOf(machines, resource) : machines.documents.get(resource);
      if (boot?.parts.some(({ format }) => format === 'foreign' || format === 'windows')) {
        this.notes.add(`Some of the user data of ${resource} cannot be read here, and is left out.`);
      }
      const child = children.find(({ logicalId }) => logicalId === resource);
      const nested =
        child && this.allowance.admits(this.texts[child.file] ?? '')
          ? { file: child.file, waves: this.wavesOf(child.file, child.inputs, lineage) }
          : undefined;
      (waves[depth] ??= []).push({
        resource,
        type,
        dependsOn,
        waitsFor: waitOf(stack, resource),
        guest: guestOf(machines, resource, source, this.guests),
        boot: boot && stepsOf(boot.events, source),
        nested,
      });
    }
    if (stack.effort.exhausted)
      this.notes.add('The bootstraps are too large or too repetitive to follow to their end.');
    return waves;
  }

  /** Gives undefined for a template that is refused; the plan's errors say why. */
  private stackOf(text: string, given: Inputs): Stack | undefined {
    const loaded = loadTemplate(text, given);
    const { template } = loaded;
    if (!template) {
      for (const { certain, message } of loaded.faults) if (!certain) this.notes.add(message);
      return undefined;
    }
    const inputs = withDefaults(template, given);
    const unset = [...template.parameters.keys()].filter((name) => !Object.hasOwn(inputs.parameters, name));
    if (unset.length > 0) this.notes.add(`No value is given for ${unset.join(', ')}.`);
    try {
      const [branch = new Map<string, boolean>(), ...others] = branchesOf(scopeOf(template, inputs));
      for (const [name, holds] of branch) {
        if (others.some((other) => other.get(name) !== holds))
          this.notes.add(`${name} depends on a value that is not known yet, and is taken to be ${holds}.`);
      }
      return new Stack(template, withoutSecrets(template, inputs), branch);
    } catch (error) {
      return void faultsIn(error);
    }
  }
}

function waitOf(stack: Stack, logicalId: string): string | undefined {
  const seconds = stack.valueAt(logicalId, 'Properties', 'WaitForSuccessTimeoutSeconds')?.text?.value;
  if (seconds !== undefined) return shown(`its document to succeed within ${seconds} seconds`);
  const policy = stack.valueAt(logicalId, 'CreationPolicy', 'ResourceSignal');
  const settings =
    policy ?? (stack.typeOf(logicalId) === WAIT_CONDITION ? stack.valueAt(logicalId, 'Properties') : undefined);
  const [count = '1', timeout = 'PT5M'] = ['Count', 'Timeout'].map((key) => settings?.members?.get(key)?.text?.value);
  return settings && shown(`${count} signal${count === '1' ? '' : 's'} within ${timeout}${policy ? '' : ' seconds'}`);
}
