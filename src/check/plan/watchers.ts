import { hooksOf, type Section, startsCfnHup } from '../../bootstrap/hooks.ts';
import { shown } from '../../bootstrap/text.ts';
import { Failure } from '../../helpers/common/failure.ts';
import { triggerBetween, watchOf } from '../../helpers/hup/watch.ts';
import { type Mapping, valueOf } from '../../init/value.ts';
import type { JsonObject } from '../../lib/json.ts';
import type { Template } from '../../template/model.ts';
import { branchesOf } from '../branches.ts';
import { machinesOf } from '../machines.ts';
import { Stack } from '../stack.ts';
import { type Inputs, scopeOf, withoutSecrets } from '../unknowns.ts';

/** Gives the names of the hooks that a change to a resource's Metadata fires. */
export type Watchers = (logicalId: string, before: JsonObject, after: JsonObject) => string[];

/** Finds cfn-hup's hooks. Pass the deployed template, because running instances have its hooks, not the next one's. */
export function watchersIn(template: Template, inputs: Inputs): Watchers {
  const [branch = new Map<string, boolean>()] = branchesOf(scopeOf(template, inputs));
  const { boots } = machinesOf(new Stack(template, withoutSecrets(template, inputs), branch));
  const hooks = [...boots.values()].filter(startsCfnHup).flatMap(hooksOf);
  return (...change) => [
    ...new Set(hooks.filter((hook) => fires(hook, ...change)).map(({ name }) => shown(name.value))),
  ];
}

function fires(hook: Section, logicalId: string, before: JsonObject, after: JsonObject): boolean {
  try {
    const { resource, select, variable } = watchOf({ name: hook.name.value, path: hook.get('path')?.value ?? '' });
    const watched = (metadata: JsonObject) => select?.(valueOf(metadata) as Mapping) ?? null;
    const trigger = variable === 'LAST_UPDATED' ? 'post.update' : triggerBetween(watched(before), watched(after));
    const triggers = hook.get('triggers')?.value.split(',') ?? [];
    return (
      resource === logicalId && hook.get('action') !== undefined && triggers.some((word) => word.trim() === trigger)
    );
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}
