import type { Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { Json } from '../../../lib/json.ts';

/**
 * Returns the previous template's attributes that the service really holds. After a refused update there may be none.
 */
export function attributesInEffect(previous: object, held: Record<string, string>): Record<string, Json> {
  return Object.fromEntries(Object.entries(previous).filter(([name]) => Object.hasOwn(held, name)));
}

/**
 * Converts the named properties to API attributes. A property that is only in `previous` goes back to its default, or
 * is removed.
 */
export function attributeChanges<Name extends string>(
  names: readonly Name[],
  properties: Partial<Record<Name, Json>>,
  previous: Partial<Record<Name, Json>> = {},
  defaults: Record<string, string> = {},
): Record<string, string> {
  return Object.fromEntries(
    names
      .filter((name) => (properties[name] ?? previous[name]) !== undefined)
      .map((name) => {
        const value: Json = properties[name] ?? defaults[name] ?? '';
        return [name, typeof value === 'object' ? JSON.stringify(value) : String(value)];
      }),
  );
}

export function generatedName(resource: Resource<unknown>, maxLength: number, fifo: boolean | undefined): string {
  const suffix = fifo ? '.fifo' : '';
  return resource.generateName(maxLength - suffix.length) + suffix;
}

export function alreadyExists(resource: Resource<unknown>, name: string): ApiError {
  return new ApiError('AlreadyExists', `Resource of type '${resource.type}' with identifier '${name}' already exists.`);
}
