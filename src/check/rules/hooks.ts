import { hiddenIn } from '../../bootstrap/blind-spots.ts';
import type { Boot } from '../../bootstrap/boot.ts';
import { type Fault, sentences } from '../../bootstrap/fault.ts';
import { hooksOf, isHookFile, readHupFile, type Section, startsCfnHup } from '../../bootstrap/hooks.ts';
import { isKnown, shown, type Text } from '../../bootstrap/text.ts';
import { Failure } from '../../helpers/common/failure.ts';
import { watchOf } from '../../helpers/hup/watch.ts';
import { isEmpty, type Mapping, valueOf } from '../../init/value.ts';
import { didYouMean } from '../../template/suggest.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';
import type { Stack } from '../stack.ts';

const TRIGGERS = ['post.add', 'post.update', 'post.remove', 'on.command'];

/** Hooks that never fire, and settings with which cfn-hup does not start. */
export function hookFaults({ stack, boots }: Machines): Fault[] {
  return [...boots.values()].flatMap((boot) => [
    ...setUpFaults(boot),
    ...hooksOf(boot).flatMap((hook) => idleHook(stack, hook)),
  ]);
}

function setUpFaults(boot: Boot): Fault[] {
  const files = [...boot.files.values()];
  const settings = files.find(({ path }) => path.endsWith('/cfn-hup.conf'));
  const refuse = (text: Text, message: string): Fault => warning('cfn-hup-setup', text.placeAt(0), message);
  const unreadable = files
    .filter((file) => file === settings || isHookFile(file))
    .flatMap((file) => readHupFile(file).problems)
    .map((problem) => refuse(problem, sentences(`cfn-hup does not start: ${shown(problem.value)}`)));
  if (unreadable.length > 0) return unreadable;
  if (settings && !/^\s*\uE000/.test(settings.text.value)) {
    const main = readHupFile(settings).sections.find(({ name }) => name.value === 'main');
    if (!main?.get('stack'))
      return [refuse(settings.text, 'cfn-hup does not start without a [main] section that has a stack line.')];
  }
  const [hook] = hooksOf(boot);
  if (!hook || startsCfnHup(boot) || hiddenIn(boot, /(start|enable).{0,200}cfn-hup|cfn-hup start/) === 'likely')
    return [];
  return [refuse(hook.name, 'Nothing starts cfn-hup, so this hook never fires. Add cfn-hup to the services.')];
}

function idleHook(stack: Stack, hook: Section): Fault[] {
  const idle = (text: Text, problem: string): Fault[] => [
    warning('idle-hook', text.placeAt(0), `The hook ${shown(hook.name.value)} ${problem}`),
  ];
  const [triggers, path, action] = ['triggers', 'path', 'action'].map((key) => hook.get(key));
  if (!triggers || !path || !action)
    return idle(hook.name, 'is skipped: it needs triggers, path and action, each on its own line.');
  const unknown = triggers.value
    .split(',')
    .map((word) => word.trim())
    .find((word) => word && isKnown(word) && !TRIGGERS.includes(word));
  if (unknown) return idle(triggers, `has the trigger ${unknown}, which never fires.${didYouMean(unknown, TRIGGERS)}`);
  if (!isKnown(path.value) || triggers.value === 'on.command') return [];
  try {
    const { resource, select } = watchOf({ name: hook.name.value, path: path.value });
    if (!stack.resources.has(resource)) {
      return idle(
        path,
        `watches ${resource}, which is not a resource of this stack.${didYouMean(resource, stack.resources.keys())}`,
      );
    }
    const metadata = valueOf(stack.valueAt(resource, 'Metadata')?.json ?? {});
    if (
      !select ||
      !(metadata instanceof Map) ||
      !isEmpty(select(metadata as Mapping)) ||
      triggers.value.includes('post.add')
    )
      return [];
    return idle(path, `watches nothing: ${resource} has no such Metadata.`);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return idle(path, `has a path that cfn-hup refuses. ${error.hint}`);
  }
}
