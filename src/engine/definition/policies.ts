import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../../lib/json.ts';
import { secondsOfDuration } from '../../template/duration.ts';
import { ResourceFailure } from '../contract.ts';

export interface Duration {
  /** The duration as the template writes it. */
  text: string;
  seconds: number;
}

/** One part of a CreationPolicy or an UpdatePolicy. These have no schema, so each member is checked as it is read. */
export class PolicyPart {
  readonly path: JsonPath;
  readonly isGiven: boolean;
  private readonly members: JsonObject;

  constructor(attribute: 'CreationPolicy' | 'UpdatePolicy', policy: JsonObject | undefined, name: string) {
    const members = policy?.[name];
    this.path = [attribute, name];
    this.isGiven = isJsonObject(members);
    this.members = isJsonObject(members) ? members : {};
  }

  number(name: string, usual: number, { min = 0, max = Infinity } = {}): number {
    const value = this.members[name] ?? String(usual);
    if (typeof value !== 'string' || !/^\d+$/.test(value)) throw this.invalid(name, 'a whole number');
    if (Number(value) < min) throw this.invalid(name, `at least ${min}`);
    if (Number(value) > max) throw this.invalid(name, `at most ${max}`);
    return Number(value);
  }

  flag(name: string): boolean {
    const value = this.members[name] ?? 'false';
    if (typeof value !== 'string' || !/^(true|false)$/i.test(value)) throw this.invalid(name, 'true or false');
    return value.toLowerCase() === 'true';
  }

  list(name: string): string[] {
    const value: Json = this.members[name] ?? [];
    if (Array.isArray(value) && value.every((each) => typeof each === 'string')) return value;
    throw this.invalid(name, 'a list of strings');
  }

  duration(name: string, usual: string, maxHours: number): Duration {
    const text = this.members[name] ?? usual;
    const seconds = typeof text === 'string' ? secondsOfDuration(text) : undefined;
    if (typeof text === 'string' && seconds !== undefined && seconds <= maxHours * 3600) return { text, seconds };
    throw this.invalid(
      name,
      'an ISO 8601 duration',
      `Write it as PT#H#M#S, such as PT15M, and at most PT${maxHours}H.`,
    );
  }

  private invalid(name: string, wanted: string, explanation?: string): ResourceFailure {
    return new ResourceFailure(`Invalid value for ${this.path[1]} ${name}: it must be ${wanted}`, {
      explanation,
      path: [...this.path, name],
    });
  }
}

/** Reads how many signals a CreationPolicy waits for, and how long. Returns undefined if it waits for none. */
export function readResourceSignal(
  creationPolicy: JsonObject | undefined,
): { count: number; timeout: Duration; path: JsonPath } | undefined {
  const part = new PolicyPart('CreationPolicy', creationPolicy, 'ResourceSignal');
  if (!part.isGiven) return undefined;
  return { count: part.number('Count', 1), timeout: part.duration('Timeout', 'PT5M', 12), path: part.path };
}
