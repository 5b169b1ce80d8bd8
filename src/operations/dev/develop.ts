import { deleteStack } from '../../engine/actions/delete-stack.ts';
import { cancelUpdate } from '../../engine/actions/roll-back.ts';
import { parseSource, templateOf } from '../../engine/definition/definition.ts';
import type { Engine } from '../../engine/engine.ts';
import { TemplateRefusal } from '../../engine/errors.ts';
import type { Stack } from '../../engine/state/records.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { DevRequest, Ending } from '../../protocol/control/control.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { readDocument } from '../../template/read/document.ts';
import type { Deployer } from '../dependencies.ts';
import type { Feed } from '../stacks/activity.ts';
import { refusedEnding } from '../stacks/outcome.ts';
import { deploy } from '../stacks/up.ts';
import { checkDeployable } from '../stacks/up-request.ts';
import { reloadGuests } from './reload.ts';

/** One save under `stackyard dev`: a deployment, after which the guests are brought in line with the stack. */
export async function develop(deployer: Deployer, request: DevRequest, feed: Feed): Promise<Ending> {
  const { engine } = deployer;
  try {
    checkSyntax(request);
    const stack = engine.stacks.find(request.region, request.name);
    const parameters = { ...editedDefaults(engine, stack, request), ...request.parameters };
    if (stack && request.fresh) {
      checkDeployable(engine, stack, request);
      cutShort(engine, stack);
    }
    return await deploy(deployer, { ...request, parameters }, feed, (root, startedAt, warnings) =>
      reloadGuests(deployer, root, {
        startedAt,
        warnings,
        feed,
        fresh: request.fresh,
        warm: request.warm,
        guests: request.guests,
      }),
    );
  } catch (error) {
    if (error instanceof ApiError) return refusedEnding(deployer, request, error);
    throw error;
  }
}

/** A deployment would find a half-typed child only after it had begun. */
function checkSyntax({ texts }: DevRequest): void {
  for (const [file, text] of Object.entries(texts)) {
    try {
      readDocument(text);
    } catch (error) {
      throw error instanceof TemplateError ? new TemplateRefusal(error.diagnostics, { text, file }) : error;
    }
  }
}

/** An update keeps the values that it is not given. One that was only the default follows the file instead. */
function editedDefaults(engine: Engine, stack: Stack | undefined, { file, texts }: DevRequest): Record<string, string> {
  if (!stack?.definition) return {};
  const { parameters: values } = stack.definition;
  const before = templateOf(engine, stack.definition).parameters;
  const after = parseSource(engine, { text: texts[file] ?? '', origin: { file, textIds: {} } }).parameters;
  return Object.fromEntries(
    [...after].flatMap(([name, { default: value }]) =>
      value !== undefined && values[name]?.value === before.get(name)?.default ? [[name, value]] : [],
    ),
  );
}

function cutShort(engine: Engine, stack: Stack): void {
  if (stack.status === 'CREATE_IN_PROGRESS') deleteStack(engine, stack, {});
  else if (stack.status === 'UPDATE_IN_PROGRESS') cancelUpdate(engine, stack, undefined);
}
