import type { JsonPath } from '../protocol/json.ts';

/** Both count from 1. */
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
  /** Set where there is no path to follow, as with a syntax error. */
  position?: Position;
}

/** One or more problems in a template. Its message is what CloudFormation says of the first. */
export class TemplateError extends Error {
  constructor(readonly diagnostics: readonly [Diagnostic, ...Diagnostic[]]) {
    super(diagnostics[0].awsMessage);
  }
}
