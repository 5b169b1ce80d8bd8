import type { JsonPath } from '../lib/json.ts';

/** A line and a column, both counted from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface Diagnostic {
  /** A stable kebab-case name for this kind of problem. */
  rule: string;
  /** What CloudFormation says. */
  awsMessage: string;
  /** The cause and the cure, in our words. */
  explanation: string;
  path: JsonPath;
  /** A problem that has no path to follow, such as a syntax error, has a position instead. */
  position?: Position;
}

/** One or more problems in a template. Its message is what CloudFormation says of the first. */
export class TemplateError extends Error {
  constructor(readonly diagnostics: readonly [Diagnostic, ...Diagnostic[]]) {
    super(diagnostics[0].awsMessage);
  }
}

export const MAX_PROBLEMS = 50;
const MAX_NAMES = 501;

/** Collects problems, and gives up once there are more than anyone would read. */
export class Problems {
  private readonly found: Diagnostic[] = [];

  add(rule: string, path: JsonPath, awsMessage: string, explanation: string): void {
    this.include([{ rule, path, awsMessage, explanation }]);
  }

  /** Runs a step that stops at its first problem, and carries on after it. */
  attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      this.include(error.diagnostics);
    }
  }

  /** Throws if any problem was found. `besides` are then reported too, but are no reason to throw. */
  throwIfAny(besides: Diagnostic[] = []): void {
    const [first, ...rest] = this.found;
    if (first) throw new TemplateError([first, ...rest, ...besides]);
  }

  private include(diagnostics: readonly Diagnostic[]): void {
    this.found.push(...diagnostics);
    if (this.found.length >= MAX_PROBLEMS) this.throwIfAny();
  }
}

export function fail(rule: string, path: JsonPath, awsMessage: string, explanation: string): never {
  throw new TemplateError([{ rule, path, awsMessage, explanation }]);
}

/** Formats a list as CloudFormation prints one: `[A, B]`. */
export function bracketed(names: string[]): string {
  return `[${listed([...new Set(names)], ', ')}]`;
}

/** Joins names, up to a limit. Only a template far beyond the quotas has more names than are shown. */
export function listed(names: string[], between: string): string {
  return (names.length > MAX_NAMES ? [...names.slice(0, MAX_NAMES), '...'] : names).join(between);
}
