// The CloudWatch agent's configuration files, and how it merges them.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { Failure } from '../common/failure.ts';
import { describeRefusal, memberAt, type Refusal, refusalsOf } from './refusals.ts';
import { warn } from './warn.ts';

export const AGENT = '/opt/aws/amazon-cloudwatch-agent';
export const MAIN_FILE = `${AGENT}/etc/amazon-cloudwatch-agent.json`;
export const FOLDER = `${AGENT}/etc/amazon-cloudwatch-agent.d`;
const APPENDED_LISTS = ['collect_list', 'procstat', 'jmx'];

/** The texts of the files that are in force, by path. */
export function currentFiles(): Map<string, string> {
  const paths = [MAIN_FILE, ...readdirSync(FOLDER).map((name) => `${FOLDER}/${name}`)].filter(existsSync);
  return new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
}

/** Throws what the agent refuses. A file that is not JSON is no such thing: the agent skips it. */
export function configurationOf(files: Map<string, string>): JsonObject {
  const conflicts: Refusal[] = [];
  let merged: JsonObject = {};
  for (const [path, text] of files) {
    const value = parseJsonObject(text);
    if (value) merged = merge(merged, value, [], conflicts) as JsonObject;
    else {
      const fault = text.startsWith('\uFEFF') ? 'starts with a byte-order mark' : 'is not JSON';
      const message = `The CloudWatch agent's configuration ${path} ${fault}, so the agent runs without it, as on AWS.`;
      warn(message);
    }
  }
  const refusals = conflicts.length > 0 ? conflicts : refusalsOf(merged);
  if (refusals.length > 0) {
    throw new Failure(['E! Configuration validation first phase failed.', ...refusals.map(describeRefusal)].join('\n'));
  }
  checkCollectd(memberAt(merged, 'metrics', 'metrics_collected', 'collectd'));
  return merged;
}

function merge(earlier: Json | undefined, later: Json, path: JsonPath, conflicts: Refusal[]): Json {
  if (earlier === undefined || isDeepStrictEqual(earlier, later)) return later;
  const key = String(path.at(-1));
  if (isJsonObject(earlier) && isJsonObject(later)) {
    const members = Object.entries(later).map(([name, value]) => [
      name,
      merge(earlier[name], value, [...path, name], conflicts),
    ]);
    return { ...earlier, ...(Object.fromEntries(members) as JsonObject) };
  }
  if (Array.isArray(earlier) && Array.isArray(later) && APPENDED_LISTS.includes(key)) return [...earlier, ...later];
  conflicts.push({ path, message: `Different values are specified for ${key}` });
  return earlier;
}

function checkCollectd(collectd: Json | undefined): void {
  const paths = collectd
    ? ((memberAt(collectd, 'collectd_typesdb') ?? ['/usr/share/collectd/types.db']) as string[])
    : [];
  const missing = paths.find((path) => !existsSync(path));
  if (!missing) return;
  throw new Failure(`Configuration validation second phase failed\nE! open ${missing}: no such file or directory`, {
    hint: 'The configuration has a collectd section. Install collectd, or remove the section.',
  });
}
