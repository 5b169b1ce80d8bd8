// Reads shell for the diagnosis, which weighs statements by their text. It may be given one line of a longer script.
import { type AndOr, forEachChild, parse, type SyntaxNode } from 'unbash';
import { Effort } from '../effort.ts';
import type { Call, Script } from './script.ts';
import { readProgram, shebangOf } from './shebang.ts';
import { baseName } from './words.ts';

/** A command, a pipeline, or a list of them joined by `&&` and `||`. */
export interface Statement {
  /** It has its here-documents, so that the texts of statements can be joined and read again. */
  text: string;
  /** A loop repeats it until it succeeds. */
  retried: boolean;
  /** It is inside a condition, a loop, a function or a block. */
  nested: boolean;
  /** The programs of the `if` or the loop whose condition it is. */
  guards?: string[];
  /** Something acts on its failure: `-e`, `$?`, `|| exit`, a trap, or the end of the script. */
  heeded: boolean;
  /** What stands on each side of its last `||`. */
  fallback?: { tried: string; instead: string };
}

export interface Outline {
  /** Those inside loops, conditions and functions are among them. */
  statements: Statement[];
  /** `-e` is on for some of them. */
  exitsOnError: boolean;
  /** The last statement may not be the one that gives the script its status. */
  branches: boolean;
  loops: boolean;
}

/** How a line starts that goes on with a construct of the lines before it. The parser would stop there. */
const CONTINUATION = /^\s*(?:(?:elif|then|else|do|done|fi|esac)(?=[\s;]|$)|[})]|[^\s()]+\))\s*(?:\|\|?|&&|;)?/;
const SIMPLE = new Set(['Command', 'TestCommand', 'ArithmeticCommand']);
const CANNOT_FAIL = new Set([':', 'echo', 'printf', 'true']);
const LOOPS = new Set(['While', 'For', 'ArithmeticFor']);

/** A program in another language, or one too large to read, is a single statement. */
export function outlineOf(text: string): Outline {
  const source = text.replace(CONTINUATION, '');
  const calls = scriptOf(source)?.calls;
  const plain = { retried: false, nested: false, heeded: true };
  if (!calls) return { statements: [{ ...plain, text }], exitsOnError: false, branches: true, loops: false };
  const exitsOnError = calls.some(({ fatal }) => fatal);
  const hasTrap = calls.some(({ program }) => program === 'trap');
  const outline: Outline = { statements: [], exitsOnError, branches: hasTrap, loops: false };
  const callsIn = ({ pos, end }: SyntaxNode): Call[] =>
    calls.filter(({ place: { offset = -1 } }) => pos <= offset && offset < end);

  const visit = (node: SyntaxNode, position: Pick<Statement, 'retried' | 'nested' | 'guards'>): void => {
    if (node.type === 'Statement') return visit(node.command, position);
    if (isOneStatement(node)) {
      const fallible = callsIn(node).filter(({ program }) => !CANNOT_FAIL.has(program));
      const heeded = fallible.some((call) => call.heeded) || (exitsOnError ? fallible.length === 0 : hasTrap);
      const fallback = node.type === 'AndOr' ? fallbackOf(source, node) : undefined;
      outline.statements.push({ ...position, text: textOf(source, [node]), heeded, fallback });
      walk(node, ({ type }) => (outline.loops ||= LOOPS.has(type)));
      return;
    }
    outline.branches = true;
    outline.loops ||= LOOPS.has(node.type);
    const inner = { ...position, nested: true };
    if (node.type === 'For' && node.wordlist?.length) {
      outline.statements.push({ ...plain, text: `${node.name.text}=(${textOf(source, node.wordlist)})` });
      return visit(node.body, inner);
    }
    forEachChild(node, (child) => {
      if (!('clause' in node) || child !== node.clause) return visit(child, inner);
      const retried = node.type === 'While' && (node.kind === 'until' || source[child.pos] === '!');
      visit(child, { ...inner, retried, guards: callsIn(node).map(({ program }) => program) });
    });
  };
  for (const statement of parse(source).commands) visit(statement, { retried: false, nested: false });
  return outline;
}

/** The names of the programs that a text runs, without their folders. */
export function programsIn(text: string): string[] {
  const calls = scriptOf(text.replace(CONTINUATION, ''))?.calls;
  if (!calls) return [baseName(shebangOf(text.trimStart())?.interpreter ?? 'sh')];
  return calls.flatMap(({ program, deferred }) => (program === '' || deferred ? [] : program));
}

function scriptOf(source: string): Script | undefined {
  const effort = new Effort();
  const script = readProgram({ value: source, placeAt: (offset) => ({ path: [], offset }) }, effort);
  return effort.exhausted ? undefined : script;
}

function isOneStatement(node: SyntaxNode): boolean {
  if (node.type === 'AndOr') return node.commands.slice(0, 1).every(isOneStatement);
  return node.type === 'Pipeline' ? node.commands.every(isOneStatement) : SIMPLE.has(node.type);
}

function fallbackOf(source: string, { commands, operators }: AndOr): Statement['fallback'] {
  const split = operators.lastIndexOf('||') + 1;
  if (split === 0) return undefined;
  return { tried: textOf(source, commands.slice(0, split)), instead: textOf(source, commands.slice(split)) };
}

/** The text of a run of nodes, with the here-documents that they open. */
function textOf(source: string, nodes: readonly SyntaxNode[]): string {
  const [start = 0, end = start] = [nodes[0]?.pos, nodes.at(-1)?.end];
  let text = source.slice(start, end).replace(/\\\r?\n/g, ' ');
  for (const node of nodes) {
    walk(node, (each) => {
      if (each.type === 'HereDoc' && each.body.pos >= end) text += `\n${each.body.text}${each.delimiter?.value ?? ''}`;
    });
  }
  return text;
}

function walk(node: SyntaxNode, act: (node: SyntaxNode) => void): void {
  act(node);
  forEachChild(node, (child) => walk(child, act));
}
