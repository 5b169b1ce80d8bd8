import type { Field } from '../field.ts';
import type { Changes, ServiceAction, Step } from '../model.ts';
import { isTruthy } from '../value.ts';

const TRIGGERS = ['files', 'sources', 'commands', 'users', 'groups'];

export function serviceSteps(section: Field): Step[] {
  return section.members().flatMap((field) => {
    const manager = field.name;
    if (manager !== 'sysvinit' && manager !== 'systemd' && manager !== 'windows') {
      field.ignore(`Unsupported service manager: ${manager}`);
      return [];
    }
    const read = (service: Field): ServiceAction => {
      if (manager === 'windows') throw field.error('Windows services are only supported on Windows');
      return readService(service, manager);
    };
    return field.steps(() => field.members().map((service) => service.step(`service ${service.name}`, read)));
  });
}

function readService(field: Field, manager: ServiceAction['manager']): ServiceAction {
  field.ignoreOtherKeys(['enabled', 'ensureRunning', 'packages', ...TRIGGERS]);
  const flag = (key: string): boolean | undefined =>
    field.get(key).isPresent ? isTruthy(field.get(key).value) : undefined;
  const triggers: Changes = new Map(TRIGGERS.map((section) => [section, readTrigger(field.get(section))]));
  const packages = field.get('packages');
  if (packages.value instanceof Map) {
    for (const names of packages.members()) triggers.set(`packages.${names.name}`, readTrigger(names));
  } else {
    packages.given?.ignore('packages restarts nothing unless it maps package managers to lists, as on AWS.');
  }
  return {
    kind: 'service',
    name: field.name,
    manager,
    enabled: flag('enabled'),
    ensureRunning: flag('ensureRunning'),
    triggers,
  };
}

function readTrigger(field: Field): Set<string> {
  const { value } = field;
  // Python iterates over a mapping's keys, so one serves as a list.
  if (value instanceof Map) return new Set(value.keys());
  if (Array.isArray(value)) return new Set(value.filter((item) => typeof item === 'string'));
  field.given?.ignore(`${field.name} is not a list, so it never restarts the service, as on AWS.`);
  return new Set();
}
