import { CORE_SCHEMA, load, YAMLException } from 'js-yaml';
import { isJsonObject, type Json, type JsonObject, type JsonPath, listOf } from '../lib/json.ts';
import type { Place } from '../template/source-map.ts';
import { didYouMean } from '../template/suggest.ts';
import { isScalar, objectOf, textOf } from '../template/values.ts';
import type { Fault } from './fault.ts';
import { quote } from './shell/words.ts';
import { hole, isOpen, joinTexts, type Text, textAt } from './text.ts';

export interface CloudConfig {
  /** Each list of commands is one shell script. */
  bootcmd?: Text;
  runcmd?: Text;
  files: { path: string; text: Text }[];
  packages: string[];
  /** The keys that ask for partitions, file systems, mounts or swap. */
  diskModules: { key: string; place: Place }[];
  /** The disks that those keys cannot do without. */
  devices: { key: string; path: string; place: Place }[];
  /** The document could not be read, or hands over to a tool such as Ansible. */
  opaque: boolean;
}

const KEYS = ['bootcmd', 'runcmd', 'write_files', 'packages'];

/** Finds where a value is in a YAML text. Only `check` needs that, so the server starts without the parser that it takes. */
export type YamlLocator = (yaml: string) => { offsetOf(place: Place): number };

/** Without `locate`, everything is placed at the document's start. */
export function readCloudConfig(text: Text, locate?: YamlLocator): { config: CloudConfig; faults: Fault[] } {
  const faults: Fault[] = [];
  const complain = (message: string, place: Place, certain = false): void => {
    faults.push({ rule: 'cloud-config', message, place, certain });
  };
  let document: Json;
  try {
    document = (load(text.value, { schema: CORE_SCHEMA, json: true }) ?? {}) as Json;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // cloud-init reads YAML 1.1's tags, and a value that is filled in later may be whole lines.
    const excused = error.reason.startsWith('unknown tag') || /^[ \t]*\uE000/m.test(text.value);
    const message = `cloud-init skips this #cloud-config, whose YAML cannot be read: ${error.reason}.`;
    if (!excused) complain(message, text.placeAt(error.mark?.position ?? 0));
    return { config: { files: [], packages: [], diskModules: [], devices: [], opaque: excused }, faults };
  }

  const map = locate?.(text.value);
  const settings = objectOf(document);
  const placeOf = (path: JsonPath, offset?: number): Place => text.placeAt(map?.offsetOf({ path, offset }) ?? 0);
  const scalarAt = (value: string, path: JsonPath): Text => ({ value, placeAt: (offset) => placeOf(path, offset) });
  const commandsOf = (key: string): Text | undefined => {
    const commands = settings[key] ?? [];
    if (!Array.isArray(commands)) {
      if (!isOpen(textOf(commands) ?? '')) complain(`${key} must be a list of commands.`, placeOf([key]), true);
      return undefined;
    }
    const lines = commands.flatMap((command, index) => {
      if (isJsonObject(command)) {
        const message = `YAML reads this command as a mapping, so none of ${key} runs. Quote a command that holds ": ".`;
        complain(message, placeOf([key, index]), true);
      }
      const words = Array.isArray(command) ? command.map((word) => quote(textOf(word) ?? '')).join(' ') : '';
      const line = isScalar(command) ? scalarAt(String(command), [key, index]) : textAt(words, placeOf([key, index]));
      return [line, textAt('\n', placeOf([key, index]))];
    });
    return lines.length > 0 ? joinTexts(lines, text.placeAt(0)) : undefined;
  };

  for (const key of Object.keys(settings).filter((name) => !KEYS.includes(name))) {
    const advice = didYouMean(key, KEYS);
    if (advice) complain(`cloud-init ignores the key ${key}.${advice}`, placeOf([key]));
  }
  const files = listOf(settings.write_files).flatMap((entry, index) => {
    const { path, content, encoding } = objectOf(entry);
    const value = encoding === undefined ? (textOf(content) ?? '') : hole();
    return typeof path === 'string' ? { path, text: scalarAt(value, ['write_files', index, 'content']) } : [];
  });
  const packages = listOf(settings.packages).flatMap((entry) => textOf(listOf(entry)[0]) ?? []);
  const opaque = ['ansible', 'chef', 'puppet', 'salt_minion'].some((key) => key in settings);
  const diskModules = diskKeysOf(settings).map((key) => ({ key, place: placeOf([key]) }));
  const devices = devicesOf(settings).map(({ name, at }) => ({
    key: String(at[0]),
    path: name.startsWith('/') ? name : `/dev/${name}`,
    place: placeOf(at),
  }));
  const commands = { bootcmd: commandsOf('bootcmd'), runcmd: commandsOf('runcmd') };
  return { config: { ...commands, files, packages, diskModules, devices, opaque }, faults };
}

/** A mount with `nofail` is meant to do without its device. */
function devicesOf({ disk_setup, fs_setup, mounts }: JsonObject): { name: string; at: JsonPath }[] {
  const named = [
    ...Object.keys(objectOf(disk_setup)).map((name) => ({ name, at: ['disk_setup', name] })),
    ...listOf(fs_setup).map((entry, index) => ({
      name: textOf(objectOf(entry).device),
      at: ['fs_setup', index, 'device'],
    })),
    ...listOf(mounts).map((entry, index) => {
      const [device, mountPoint, , options] = listOf(entry).map(textOf);
      return { name: mountPoint && !options?.includes('nofail') ? device : undefined, at: ['mounts', index, 0] };
    }),
  ];
  return named.flatMap(({ name, at }) => (name ? { name, at } : []));
}

/** A mount with no mount point only turns a default one off, as a size of 0 does swap. */
function diskKeysOf({ disk_setup, fs_setup, mounts, swap }: JsonObject): string[] {
  const asked = {
    disk_setup: Object.keys(objectOf(disk_setup)).length > 0,
    fs_setup: listOf(fs_setup).length > 0,
    mounts: listOf(mounts).some((entry) => listOf(entry)[1]),
    swap: objectOf(swap).size,
  };
  return Object.entries(asked).flatMap(([key, isAsked]) => (isAsked ? key : []));
}
