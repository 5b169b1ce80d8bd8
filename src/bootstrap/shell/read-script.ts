import {
  type AndOr,
  type Assignment,
  type Case,
  type Command,
  forEachChild,
  type If,
  type Pipeline,
  parse,
  type SyntaxNode,
  type Word,
} from 'unbash';
import { type Effort, STEPS } from '../effort.ts';
import { sliceText, type Text } from '../text.ts';
import { matches, outcomeOf } from './comparisons.ts';
import type { Call, Script } from './script.ts';
import { Variables } from './variables.ts';
import { baseName, errexitAfter, isShell, unquotedHolesIn, wrapperLength } from './words.ts';

interface Context {
  text: Text;
  depth: number;
  conditional?: boolean;
  deferred?: boolean;
  runsOnly?: Call['runsOnly'];
  ruledOut?: boolean;
  /** The command's status is tested, so `-e` does not apply. */
  guarded?: boolean;
  tested?: boolean;
  after?: Call;
}

const DEEPEST = 300;
/** Longer scripts are not read, because the parser holds all of a script's tree at once. */
const LONGEST_SCRIPT = 256 * 1024;

/** Lists what a shell script runs, following its functions, traps, plain variables and `set -e`. */
export function readScript(text: Text, effort: Effort, errexit = false): Script {
  return new Reader(text, effort, errexit).script;
}

class Reader {
  readonly script: Script;
  private readonly variables: Variables;
  private readonly functions = new Map<string, { body: SyntaxNode; text: Text; entered: Set<string> }>();
  private last: Call | undefined;
  /** The calls whose failure `$?` would show now, and those that `PIPESTATUS` would. */
  private inStatus: Call[] = [];
  private inPipeline: Call[] = [];
  private pipefail = false;
  private exited = false;
  private readonly expand = (word: Word): string => this.variables.valueOf(word).text;

  constructor(
    text: Text,
    private readonly effort: Effort,
    private errexit: boolean,
  ) {
    this.variables = new Variables(effort, () => this.last);
    this.script = { text, calls: [], documents: [], unclosedDocuments: [] };
    const tree = this.parse(text.value);
    const [error] = tree.errors ?? [];
    let reached = true;
    let runsOnly: Call['runsOnly'];
    for (const statement of tree.commands) {
      this.visit(statement, { text, depth: 0, runsOnly });
      if (/^exit( +\S+)?$/.test(text.value.slice(statement.pos, statement.end))) runsOnly = 'past exit';
      if (error && statement.end < error.pos && this.exited) reached = false;
    }
    heed(this.inStatus);
    if (error) {
      const offset = Math.min(error.pos, text.value.trimEnd().length - 1);
      this.script.syntaxError = { message: error.message, place: text.placeAt(offset), reached };
    }
    for (const [name, { entered }] of this.functions) {
      if (entered.size === 0)
        this.enter(name, { text, depth: 0, conditional: true, deferred: true, runsOnly: 'if called' });
    }
  }

  private parse(source: string): ReturnType<typeof parse> {
    if (source.length > LONGEST_SCRIPT) this.effort.exhaust();
    const tree = parse(this.effort.allows(source.length * STEPS.character) ? source : '');
    // That limit is the parser's, and not the shell's.
    if (tree.errors?.some(({ message }) => message.endsWith('depth exceeded'))) this.effort.exhaust();
    return tree;
  }

  private visit(node: SyntaxNode, outer: Context): void {
    if (outer.depth > DEEPEST || this.effort.exhausted) return;
    const context = { ...outer, depth: outer.depth + 1 };
    const children = (inner: Context): void => forEachChild(node, (child) => this.visit(child, inner));
    switch (node.type) {
      case 'Command':
        return this.command(node, context);
      case 'AndOr':
        return this.andOr(node, context);
      case 'Function':
        return void this.functions.set(node.name.value, { body: node.body, text: context.text, entered: new Set() });
      case 'Statement':
        return node.background ? this.apart(() => children({ ...context, guarded: true })) : children(context);
      case 'Pipeline':
        return this.pipeline(node, context);
      case 'Subshell':
        return this.subshell(context, () => children(context));
      case 'If':
        return this.branches(node, context);
      case 'While':
        return forEachChild(node, (child) =>
          this.visit(
            child,
            child === node.clause ? { ...context, guarded: true, tested: true } : { ...context, conditional: true },
          ),
        );
      case 'For':
      case 'Select':
        this.variables.delete(node.name.value);
        return children({ ...context, conditional: true });
      case 'Case':
        return this.cases(node, context);
      case 'ArithmeticFor':
        return children({ ...context, conditional: true });
      case 'CommandExpansion':
      case 'ProcessSubstitution':
        // The parser reads its text again.
        if (!this.effort.allows(node.text.length * STEPS.character)) return;
        return this.apart(() => children({ ...context, guarded: true }));
      case 'SimpleExpansion':
      case 'ParameterExpansion':
        if (/^\$\{?\?/.test(node.text)) heed(this.inStatus);
        if (node.text.includes('PIPESTATUS')) heed(this.inPipeline);
        return children(context);
      case 'HereDoc':
        this.script.documents.push(node.body.text);
        if (node.delimiter && !node.closing) {
          this.script.unclosedDocuments.push({
            delimiter: node.delimiter.value,
            place: context.text.placeAt(node.pos),
          });
        }
        return children(context);
      default:
        return children(context);
    }
  }

  private branches(node: If, context: Context): void {
    let { ruledOut } = context;
    for (const branch of [node, ...node.elif]) {
      const outcome = outcomeOf(branch.clause, this.expand);
      const conditional = context.conditional || branch !== node;
      this.visit(branch.clause, { ...context, conditional, ruledOut, guarded: true, tested: true });
      this.visit(branch.then, { ...context, conditional: true, ruledOut: ruledOut || outcome === false });
      ruledOut ||= outcome;
    }
    if (node.else) this.visit(node.else, { ...context, conditional: true, ruledOut });
  }

  private cases({ word, items }: Case, context: Context): void {
    const value = this.expand(word);
    const fallsThrough = items.some(({ terminator = ';;' }) => terminator !== ';;');
    let { ruledOut } = context;
    this.visit(word, { ...context, conditional: true });
    for (const item of items) {
      const outcomes = item.pattern.map((each) => (fallsThrough ? undefined : matches(value, this.expand(each))));
      const isPassedOver = outcomes.every((outcome) => outcome === false);
      this.visit(item, { ...context, conditional: true, ruledOut: ruledOut || isPassedOver });
      ruledOut ||= outcomes.includes(true);
    }
  }

  private pipeline({ prefixes, commands }: Pipeline, context: Context): void {
    const negated = prefixes.some(({ type }) => type === 'Negation');
    const stages = commands.flatMap((stage) => {
      const isMasked = !this.pipefail && stage !== commands.at(-1);
      this.visit(stage, {
        ...context,
        guarded: context.guarded || negated || isMasked,
        tested: context.tested || negated,
      });
      return this.inStatus;
    });
    this.inPipeline = stages;
    if (this.pipefail) this.inStatus = stages;
  }

  private andOr({ commands, operators }: AndOr, context: Context): void {
    const lastOr = operators.lastIndexOf('||');
    const outcome = commands[0] && outcomeOf(commands[0], this.expand);
    const skippedBy = outcome === undefined ? undefined : outcome ? '||' : '&&';
    let skips = true;
    let pending: Call[] = [];
    for (const [index, command] of commands.entries()) {
      const operator = operators[index - 1];
      skips &&= index === 0 || operator === skippedBy;
      this.visit(command, {
        ...context,
        ruledOut: context.ruledOut || (skips && index > 0),
        guarded: context.guarded || index < commands.length - 1,
        tested: context.tested || index <= lastOr,
        conditional: context.conditional || index > 0,
        after: operator === '&&' && index > lastOr ? pending[0] : context.after,
      });
      if (operator === '||') {
        if (this.last?.program === 'exit' || this.last?.program === 'cfn-signal') heed(pending);
        pending = [];
      }
      for (const call of this.inStatus) pending.push(call);
    }
    this.inStatus = pending;
  }

  /** Reads a subshell, whose `-e` and `exit` end only itself and show in its status. */
  private subshell({ guarded }: Context, visit: () => void): void {
    const { errexit, exited, pipefail } = this;
    const first = this.script.calls.length;
    visit();
    Object.assign(this, { errexit, exited, pipefail });
    if (errexit && !guarded) return;
    const fatal = this.script.calls.slice(first).filter((call) => call.fatal);
    for (const call of fatal) call.fatal = call.heeded = false;
    this.inStatus = [...new Set([...fatal, ...this.inStatus])];
  }

  /** Reads code that leaves no mark on this shell, such as a background job or a substitution. */
  private apart(visit: () => void): void {
    const { last, inStatus, errexit, exited } = this;
    visit();
    Object.assign(this, { last, inStatus, errexit, exited });
  }

  private command(node: Command, context: Context): void {
    const { text } = context;
    forEachChild(node, (child) => this.visit(child, context));
    if (!this.effort.allows(STEPS.call)) return;
    const values = (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
      this.variables.fieldsOf(word).map((value) => ({ ...value, word })),
    );
    const written = values.map(({ word }) => word);
    const skipped = wrapperLength(values.map((value) => value.text));
    const words = values.slice(skipped).map((value) => value.text);
    const targets = (operator: RegExp): string[] =>
      node.redirects.flatMap((redirect) =>
        redirect.type === 'Redirect' && redirect.target && operator.test(redirect.operator)
          ? this.variables.valueOf(redirect.target).text
          : [],
      );
    const document = node.redirects.find((redirect) => redirect.type === 'HereDoc');
    const verbatim = document && (document.delimiter?.quoted || !/[$`\\]/.test(document.body.text));
    const pseudo = /\$\{AWS::\w+\}/.exec(text.value.slice(node.pos, written.at(-1)?.end ?? node.pos));
    const fatal = this.errexit && !context.guarded;
    const call: Call = {
      words,
      program: this.functions.has(words[0] ?? '') ? `${words[0]}()` : baseName(words[0] ?? ''),
      place: text.placeAt(node.pos),
      placeOfWord: (index) => text.placeAt(written[skipped + index]?.pos ?? node.pos),
      conditional: context.conditional === true || this.exited,
      deferred: context.deferred === true,
      runsOnly: context.runsOnly,
      ruledOut: context.ruledOut,
      tested: context.tested === true,
      after: context.after,
      fatal,
      heeded: fatal,
      statusOf: values.find((value) => value.statusOf)?.statusOf,
      unsubstituted: pseudo ? { text: pseudo[0], place: text.placeAt(node.pos + pseudo.index) } : undefined,
      unquoted: written.flatMap((word) => (word.type === 'Word' ? unquotedHolesIn(word) : [])),
      literals: values.flatMap((value) => (value.word.text.includes('$') ? [] : value.text)),
      reads: targets(/^<$/),
      writes: targets(/^&?>[>|]?$/),
      input: verbatim ? sliceText(text, document.body.pos, document.body.end) : undefined,
    };
    for (const item of node.name ? node.args : node.prefix)
      if (item.type === 'Assignment') this.variables.assign(item, call);
    this.script.calls.push(call);
    this.last = call;
    this.inStatus = [call];
    this.follow(call, written.slice(skipped), context);
  }

  /** What a command does to the shell, and the shell code that it runs. */
  private follow(call: Call, written: (Word | Assignment)[], context: Context): void {
    const { program, words } = call;
    const inline = (index: number, inner: Partial<Context>): void => {
      const word = written[index];
      if (word?.type !== 'Word') return;
      const start = word.pos + Number(/^["']/.test(word.text));
      const text = { ...sliceText(context.text, start), value: words[index] ?? '' };
      const visit = (): void =>
        this.visit(this.parse(text.value), { ...context, ...inner, text, depth: context.depth + 50 });
      if (inner.deferred) this.apart(visit);
      else this.subshell(context, visit);
    };
    if (program === 'set') {
      this.errexit = errexitAfter(words.slice(1), this.errexit);
      if (words.includes('pipefail')) this.pipefail = !words.includes('+o');
    } else if (program === 'exit') this.exited ||= !call.conditional;
    else if (program === 'read' || program === 'unset') for (const name of words) this.variables.delete(name);
    else if (/^(source|\.|eval)$/.test(program)) this.variables.clear();
    else if (program === 'trap') {
      const runsOnly = context.runsOnly ?? (words.slice(2).join() === 'ERR' ? 'on ERR' : undefined);
      inline(1, { conditional: true, deferred: true, runsOnly });
    } else if (isShell(program) || program === 'su' || program === 'runuser') {
      const option = words.findIndex((word) => /^-[a-z]*c$/.test(word));
      if (option > 0) inline(option + 1, {});
    } else this.enter(words[0] ?? '', context);
  }

  /** A function is read where it is first called, and once more for each kind of trap that calls it too. */
  private enter(name: string, context: Context): void {
    const definition = this.functions.get(name);
    const occasion = [context.deferred, context.runsOnly, context.ruledOut === true].join();
    if (!definition || definition.entered.has(occasion)) return;
    definition.entered.add(occasion);
    this.visit(definition.body, { ...context, text: definition.text });
  }
}

function heed(calls: Call[]): void {
  for (const call of calls) call.heeded = true;
}
