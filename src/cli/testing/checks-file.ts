import { statSync } from 'node:fs';
import { type Given, noGivens } from '../../protocol/control/given.ts';
import { containing, type Expectation, equalTo, readExpectations, TEXT_KEYS } from './expectation.ts';
import { unknownLeniency } from './leniencies.ts';
import { type Matrix, readMatrix } from './matrix.ts';
import { readParameterValue } from './need-outputs.ts';
import { mergeGiven, readGiven } from './read-given.ts';
import { type Field, readYamlFile } from './yaml-field.ts';

// This file reads a checks file, `TEMPLATE.test.yaml`, into the cases that `stackyard test` runs.

export interface OutputCheck {
  at: string;
  output: string;
  expectations: Expectation[];
}

export interface HttpCheck extends OutputCheck {
  path?: string;
  status: number;
  closed: boolean;
  seconds: number;
}

export interface CommandCheck {
  at: string;
  /** The instance may be left out if the stack has only one. */
  instance?: string;
  run: string;
  status: number;
  expectations: Expectation[];
  seconds: number;
}

export interface ExpectedFailure {
  at: string;
  resource?: string;
  cause?: string;
  message: Expectation[];
}

/** One deployment, and what must be true of it. */
export interface Step {
  parameters: Record<string, string>;
  given: Given;
  /** The names of the leniencies that do not fail the case. */
  allow: string[];
  /** The time that the deployment may take. */
  seconds: number;
  failure?: ExpectedFailure;
  outputs: OutputCheck[];
  commands: CommandCheck[];
  http: HttpCheck[];
}

export interface Update extends Step {
  /** The path of another template to update the stack with. */
  template?: string;
}

/** A stack that is deployed first. */
export interface Need {
  at: string;
  template: string;
  name?: string;
  parameters: Record<string, string>;
}

/** A stack's creation, with what comes before and after it. */
export interface Case extends Step {
  /** A case has a name only if its file has several cases. */
  name?: string;
  /** If this is absent, a template that was found in a folder needs those that export what it imports. */
  needs?: Need[];
  matrix: Matrix;
  updates: Update[];
}

export interface ChecksFile {
  /** What stands at the top of the file, outside any case. */
  shared: Case;
  cases: Case[];
}

type Keys<List extends readonly string[]> = Partial<Record<List[number], Field>>;

const CHECK_KEYS = ['failure', 'outputs', 'commands', 'http'] as const;
export const STEP_KEYS = ['parameters', 'given', 'allow', 'timeout', ...CHECK_KEYS] as const;
const CASE_KEYS = [...STEP_KEYS, 'needs', 'matrix', 'updates'] as const;
export const FILE_KEYS = [...CASE_KEYS, 'cases'] as const;

const DEFAULT_SECONDS = { deployment: 3600, command: 60, http: 30 };
const MOST_SECONDS = 86_400;

/** Without a file there is one case, in which the template must deploy. */
export async function readChecksFile(file: string | undefined): Promise<ChecksFile> {
  const { cases, ...keys } = file === undefined ? {} : (await readYamlFile(file)).object(FILE_KEYS);
  const shared = await readCase(keys);
  if (!cases) return { shared, cases: [shared] };
  for (const key of [...CHECK_KEYS, 'updates'] as const)
    keys[key]?.fail(`In a file with cases, ${key} belongs inside a case.`);
  const read: Case[] = [];
  for (const [name, field] of cases.entries())
    read.push({ ...(await readCase(field.object(CASE_KEYS), shared)), name });
  return read.length > 0 ? { shared, cases: read } : cases.fail('There are no cases.');
}

async function readCase(keys: Keys<typeof CASE_KEYS>, shared?: Case): Promise<Case> {
  const step = await readStep(keys, shared);
  if (keys.needs?.isEmpty) keys.needs.fail('needs is empty. For no other stack, write [].');
  return {
    ...step,
    needs: keys.needs?.list().map(readNeed) ?? shared?.needs,
    matrix: readMatrix(keys.matrix, shared?.matrix, Object.keys(readParameters(keys.parameters))),
    updates: await readUpdates(keys.updates, step, readTemplatePath),
  };
}

/** An update shares only its case's `allow` and `timeout`: the stack itself keeps its parameters. */
export async function readUpdates(
  field: Field | undefined,
  first: Step,
  locate: (template: Field) => string,
): Promise<Update[]> {
  if (field?.isEmpty) field.fail('updates is empty.');
  const shared = { ...first, parameters: {}, given: noGivens() };
  const updates: Update[] = [];
  for (const item of field?.list() ?? []) {
    const { template, ...keys } = item.object([...STEP_KEYS, 'template']);
    updates.push({ ...(await readStep(keys, shared)), template: template && locate(template) });
  }
  return updates;
}

function readNeed(field: Field): Need {
  const keys = field.isMapping ? field.object(['template', 'name', 'parameters']) : { template: field };
  const template = readTemplatePath(keys.template ?? field.missing('template'));
  return { at: field.at, template, name: keys.name?.text(), parameters: readParameters(keys.parameters) };
}

function readTemplatePath(field: Field): string {
  const isFile = statSync(field.path(), { throwIfNoEntry: false })?.isFile();
  return isFile ? field.path() : field.fail(`There is no file ${field.text()}. Its path starts at this file's folder.`);
}

function readParameters(field: Field | undefined): Record<string, string> {
  return Object.fromEntries((field?.entries() ?? []).map(([name, value]) => [name, readParameterValue(value)]));
}

export async function readStep(keys: Keys<typeof STEP_KEYS>, shared?: Step): Promise<Step> {
  // A section that a slip of indentation has emptied would check nothing, and pass.
  for (const key of CHECK_KEYS) if (keys[key]?.isEmpty) keys[key].fail(`${key} is empty.`);
  const given = await readGiven(keys.given);
  return {
    parameters: { ...shared?.parameters, ...readParameters(keys.parameters) },
    given: shared ? mergeGiven(shared.given, given) : given,
    allow: [...(shared?.allow ?? []), ...(keys.allow?.oneOrMore().map(readLeniency) ?? [])],
    seconds: readSeconds(keys.timeout, shared?.seconds ?? DEFAULT_SECONDS.deployment),
    failure: keys.failure && readFailure(keys.failure),
    outputs: keys.outputs?.entries().map(readOutput) ?? [],
    commands: keys.commands?.list().map(readCommand) ?? [],
    http: keys.http?.list().map(readHttp) ?? [],
  };
}

function readLeniency(field: Field): string {
  const problem = unknownLeniency(field.text());
  return problem === undefined ? field.text() : field.fail(problem);
}

function readSeconds(field: Field | undefined, usual: number): number {
  return field?.integer(1, MOST_SECONDS) ?? usual;
}

function readFailure(field: Field): ExpectedFailure {
  const { resource, cause, message } = field.object(['resource', 'cause', 'message']);
  const parts = message?.oneOrMore().map(containing) ?? [];
  // Otherwise any failure would do, a misspelt parameter's too.
  if (!resource && !cause && parts.length === 0) field.missing('resource, cause or message');
  return { at: field.at, resource: resource?.text(), cause: cause?.text(), message: parts };
}

function readOutput([output, field]: [string, Field]): OutputCheck {
  const expectations = field.isMapping ? readExpectations(field.object(TEXT_KEYS)) : [equalTo(field.joined())];
  return { at: field.at, output, expectations };
}

function readCommand(field: Field): CommandCheck {
  const keys = field.object(['instance', 'run', 'status', ...TEXT_KEYS, 'timeout']);
  return {
    at: field.at,
    instance: keys.instance?.text(),
    run: keys.run?.text().trim() || field.missing('run'),
    status: keys.status?.integer(0, 255) ?? 0,
    expectations: readExpectations(keys),
    seconds: readSeconds(keys.timeout, DEFAULT_SECONDS.command),
  };
}

function readHttp(field: Field): HttpCheck {
  const keys = field.object(['output', 'path', 'status', ...TEXT_KEYS, 'closed', 'timeout']);
  const closed = keys.closed?.boolean() ?? false;
  for (const key of closed ? (['path', 'status', ...TEXT_KEYS, 'timeout'] as const) : []) {
    keys[key]?.fail(`A closed URL has no ${key}.`);
  }
  if (keys.path && !keys.path.text().startsWith('/')) keys.path.fail('path must begin with a slash.');
  return {
    at: field.at,
    output: keys.output?.text() ?? field.missing('output, the name of the one that holds the URL'),
    path: keys.path?.text(),
    status: keys.status?.integer(100, 599) ?? 200,
    expectations: readExpectations(keys),
    closed,
    seconds: readSeconds(keys.timeout, DEFAULT_SECONDS.http),
  };
}
