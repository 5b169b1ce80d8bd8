import { textOf } from '../../init/format-value.ts';
import { isEmpty, isSameValue, type Mapping, type Value, valueAt } from '../../init/value.ts';
import type { ResourceDetail } from '../aws/resource.ts';
import { Failure } from '../common/failure.ts';
import type { Hook, Trigger } from './hooks.ts';

/** AWS's script marks a time in its state file with this key. */
const TIME_KEY = '_datetime: special_serialization: not_regular_json_';

/** What a hook's path watches. */
export interface Watch {
  resource: string;
  /** The suffix of the action's CFN_OLD_ and CFN_NEW_ variables. */
  variable: string;
  /** Gives the watched value in the form that is stored. */
  valueOf(detail: ResourceDetail): Value;
  /** Picks out the watched part, when the path leads into the metadata. */
  select?: (metadata: Mapping) => Value;
}

export function watchOf({ name, path }: Pick<Hook, 'name' | 'path'>): Watch {
  const [, resource, part, key] =
    /^Resources\.([^.]+)(?:\.(PhysicalResourceId$|Metadata)(?:\.(.+))?)?$/i.exec(path) ?? [];
  if (!resource) {
    const hint = 'Write Resources.ID, Resources.ID.PhysicalResourceId or Resources.ID.Metadata[.KEY].';
    throw new Failure(`Unsupported path ${path} in hook ${name}`, { hint });
  }
  if (part?.toLowerCase() === 'metadata') {
    const select = (metadata: Mapping): Value => (key ? valueAt(metadata, key) : metadata) ?? null;
    return { resource, variable: 'METADATA', valueOf: ({ metadata }) => select(metadata), select };
  }
  const valueOf = ({ status, physicalId, lastUpdated }: ResourceDetail): Value => {
    if (status === 'DELETE_COMPLETE') return null;
    if (part) return physicalId ?? null;
    return new Map([[TIME_KEY, `"${lastUpdated.toISOString().replace('Z', '000').replace('.000000', '')}"`]]);
  };
  return { resource, variable: part ? 'PHYSICAL_RESOURCE_ID' : 'LAST_UPDATED', valueOf };
}

export function triggerBetween(old: Value, current: Value): Trigger | undefined {
  if (isEmpty(old)) return isEmpty(current) ? undefined : 'post.add';
  if (isEmpty(current)) return 'post.remove';
  return isSameValue(old, current) ? undefined : 'post.update';
}

export function variableText(value: Value): string {
  const time = value instanceof Map ? value.get(TIME_KEY) : undefined;
  return typeof time === 'string' ? time.slice(1, -1) : textOf(value);
}
