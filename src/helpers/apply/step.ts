import type { Action, Section } from '../../init/model.ts';
import { applyGroup, applyUser } from './accounts.ts';
import { applyCommand } from './commands.ts';
import type { StepContext } from './context.ts';
import { applyFile } from './files.ts';
import { applyService } from './services.ts';

/** Applies a step and notes what it changed. Only a command is ever skipped, by its test. */
export async function applyStep(
  section: Section,
  action: Action,
  context: StepContext,
): Promise<'succeeded' | 'skipped'> {
  const { changes } = context;
  if (action.kind === 'invalid') throw action.error;
  if (action.kind === 'packages') {
    const { INSTALLERS } = await import('./packages/installers.ts');
    changes.set(`packages.${action.manager}`, new Set(await INSTALLERS[action.manager](action.packages, context)));
    return 'succeeded';
  }
  const changed = await applyNamed(action, context);
  if (changed) changes.set(section, (changes.get(section) ?? new Set<string>()).add(action.name));
  return changed || action.kind !== 'command' ? 'succeeded' : 'skipped';
}

async function applyNamed(action: Extract<Action, { name: string }>, context: StepContext): Promise<boolean> {
  switch (action.kind) {
    case 'group':
      return applyGroup(action);
    case 'user':
      return applyUser(action);
    case 'source':
      return (await import('./sources.ts')).applySource(action, context);
    case 'file':
      return applyFile(action, context);
    case 'command':
      return applyCommand(action, context);
    case 'service':
      return applyService(action, context);
  }
}
