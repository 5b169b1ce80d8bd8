import { Effort } from '../bootstrap/effort.ts';
import { type Fault, sentences } from '../bootstrap/fault.ts';
import type { Traced } from '../bootstrap/traced.ts';
import type { Template } from '../template/model.ts';
import { normalized } from '../template/read/syntax.ts';
import { SourceMap } from '../template/source-map.ts';
import { own } from '../template/values.ts';
import { bootstrapFaults } from './bootstrap-faults.ts';
import { type Branch, branchesOf, describeBranches } from './branches.ts';
import { abridged, type FileFinding, type Finding, faultsIn, findingOf, inOrder } from './finding.ts';
import { loadTemplate } from './load.ts';
import { type Machines, machinesOf } from './machines.ts';
import { type Child, ChildAllowance, childrenOf, interfaceFaults, type Texts } from './nested.ts';
import { providerFaults } from './rules/providers.ts';
import { requestFaults } from './rules/requests.ts';
import { duplicateNameFaults, parameterFaults, validationFaults } from './rules/validation.ts';
import { silencerOf } from './silencing.ts';
import { Stack } from './stack.ts';
import { type Inputs, scopeOf, withDefaults, withoutSecrets } from './unknowns.ts';

type Listener = (file: string, machines: Machines, source: SourceMap) => void;

/**
 * Checks a template and the local ones that it nests. A finding may be repeated: see `merged`. `onOutcome` hears of
 * every outcome of the conditions that the given values and the defaults can lead to.
 */
export function checkTemplate(file: string, texts: Texts, inputs: Inputs, onOutcome?: Listener): FileFinding[] {
  return new Checker(texts, onOutcome).check(file, inputs, []);
}

/** Sorts findings by file and position, and drops repeats. */
export function merged(findings: FileFinding[]): FileFinding[] {
  const files = new Set(findings.map(({ file }) => file));
  return [...files].flatMap((file) => inOrder(findings.filter((finding) => finding.file === file)));
}

const UNFOLLOWED: Finding = {
  line: 1,
  column: 1,
  severity: 'warning',
  rule: 'not-checked',
  message: 'There are too many nested stacks to follow, so this template was not checked for all of them.',
};

interface Outcome {
  branch: Branch;
  /** Whether the given values and the defaults can lead to this outcome of the conditions. */
  expected: boolean;
  faults: Fault[];
  children: Child[];
}

class Checker {
  private readonly checked = new Map<string, FileFinding[]>();
  private readonly interfaces = new Map<string, Template | undefined>();
  private readonly allowance = new ChildAllowance();

  constructor(
    private readonly texts: Texts,
    private readonly onOutcome: Listener | undefined,
  ) {}

  check(file: string, inputs: Inputs, parents: string[]): FileFinding[] {
    const text = normalized(this.texts[file] ?? '');
    const source = new SourceMap(text);
    const loaded = loadTemplate(text, inputs);
    const { template } = loaded;
    const faults = [...loaded.faults, ...(template ? parameterFaults(template, withDefaults(template, inputs)) : [])];
    let outcomes: Outcome[] = [];
    try {
      if (template) outcomes = this.outcomesOf(template, inputs, source, [...parents, file]);
    } catch (error) {
      faults.push(...faultsIn(error));
    }
    // A parent's own finding says where it passes a parameter that does not exist.
    const own = faults.filter(({ rule }) => parents.length === 0 || rule !== 'unknown-parameter');
    const isSilenced = silencerOf(text);
    const findings = [...own, ...weighed(outcomes)].flatMap((fault) => {
      const finding = findingOf(fault, source);
      return isSilenced(fault, finding) ? [] : { file, ...finding };
    });
    return [...abridged(inOrder(findings)), ...this.checkChildren(outcomes, [...parents, file])];
  }

  /** Other values than the defaults matter only where they change a condition. A child is given no others. */
  private outcomesOf(template: Template, given: Inputs, source: SourceMap, lineage: string[]): Outcome[] {
    const seen = new Set<string>();
    const choices = lineage.length > 1 ? [withDefaults(template, given)] : [withDefaults(template, given), given];
    let effort = new Effort();
    let isTooLarge = false;
    return choices.flatMap((inputs, index) => {
      const variants = new Map<string, Traced | undefined>();
      return branchesOf(scopeOf(template, inputs)).flatMap((branch) => {
        const key = [...branch.values()].join();
        if (seen.has(key) || isTooLarge) return [];
        seen.add(key);
        // What was too much to follow once is not tried again.
        if (!effort.exhausted) effort = new Effort();
        const stack = new Stack(template, withoutSecrets(template, inputs), branch, variants, effort);
        const refused = validationFaults(stack);
        isTooLarge = refused.some(({ rule }) => rule === 'too-large');
        if (isTooLarge) return { branch, expected: index === 0, faults: refused, children: [] };
        const children = childrenOf(stack, lineage.at(-1) ?? '');
        const machines = machinesOf(stack);
        if (index === 0) this.onOutcome?.(lineage.at(-1) ?? '', machines, source);
        const faults = [
          ...refused,
          ...duplicateNameFaults(stack),
          ...providerFaults(stack),
          ...bootstrapFaults(machines, source),
          ...children.flatMap((child) => this.nestingFaults(stack, child, lineage)),
          ...requestFaults(stack, refused),
        ];
        return { branch, expected: index === 0, faults, children };
      });
    });
  }

  private nestingFaults(stack: Stack, child: Child, lineage: string[]): Fault[] {
    const text = own(this.texts, child.file);
    if (text === undefined || lineage.includes(child.file)) {
      const problem =
        text === undefined
          ? 'There is no such file, counting from the folder of this template.'
          : 'This template ends up nesting itself.';
      return [{ rule: 'nested-template', place: child.url, message: problem, certain: true }];
    }
    // Only a loop makes a template's outputs depend on its parameters.
    const key = JSON.stringify([child.file, text.includes('Fn::ForEach') && child.inputs]);
    if (!this.interfaces.has(key) && this.allowance.admits(text))
      this.interfaces.set(key, loadTemplate(text, child.inputs).template);
    const template = this.interfaces.get(key);
    return template ? interfaceFaults(stack, child, template) : [];
  }

  /** A child's error is the parent's only if every expected outcome has it. */
  private checkChildren(outcomes: Outcome[], lineage: string[]): FileFinding[] {
    const results = outcomes.map(({ children }) =>
      children.flatMap(({ file, inputs }) => {
        const text = own(this.texts, file);
        if (text === undefined || lineage.includes(file)) return [];
        const key = JSON.stringify([file, inputs]);
        if (!this.checked.has(key)) {
          if (!this.allowance.admits(text)) return { file, ...UNFOLLOWED };
          this.checked.set(key, []).set(key, merged(this.check(file, inputs, lineage)));
        }
        return this.checked.get(key) ?? [];
      }),
    );
    const keyOf = ({ file, line, column, rule, severity }: FileFinding): string =>
      [file, line, column, rule, severity].join();
    const expected = results.filter((_, index) => outcomes[index]?.expected).map((each) => new Set(each.map(keyOf)));
    return results
      .flat()
      .map((finding) =>
        expected.every((keys) => keys.has(keyOf(finding))) ? finding : { ...finding, severity: 'warning' },
      );
  }
}

/** A fault is certain only if it is so in every expected outcome. Otherwise it says when it arises. */
function weighed(outcomes: Outcome[]): Fault[] {
  const groups = new Map<string, { faults: Fault[]; found: Set<Outcome>; certain: Set<Outcome> }>();
  for (const outcome of outcomes) {
    for (const fault of outcome.faults) {
      const key = JSON.stringify([fault.rule, fault.place.path, fault.place.offset]);
      const group = groups.get(key) ?? { faults: [], found: new Set(), certain: new Set() };
      groups.set(key, group);
      if (group.found.add(outcome).size === 1) group.faults.push(fault);
      if (fault.certain) group.certain.add(outcome);
    }
  }
  const branches = (some: Iterable<Outcome>): Branch[] => [...some].map(({ branch }) => branch);
  return [...groups.values()].flatMap(({ faults, found, certain }) => {
    const isCertain = outcomes.every((outcome) => !outcome.expected || certain.has(outcome));
    const when =
      isCertain || found.size === outcomes.length
        ? ''
        : `This arises when ${describeBranches(branches(found), branches(outcomes))}`;
    return faults.map((fault) => ({
      ...fault,
      certain: isCertain,
      message: when ? sentences(fault.message, when) : fault.message,
    }));
  });
}
