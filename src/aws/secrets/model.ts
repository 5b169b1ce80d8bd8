import { isUtf8 } from 'node:buffer';
import { ApiError } from '../../lib/api-error.ts';
import type { Tag } from '../common/tags.ts';

export const CURRENT = 'AWSCURRENT';
export const PREVIOUS = 'AWSPREVIOUS';

/** A secret's value is text, or bytes in base64. */
export type SecretValue = { text: string; binary?: undefined } | { binary: string; text?: undefined };

export type SecretVersion = SecretValue & { id: string; stages: string[]; createdAt: number };

export interface Secret {
  name: string;
  arn: string;
  region: string;
  description?: string | undefined;
  kmsKeyId?: string | undefined;
  resourcePolicy?: string | undefined;
  tags: Tag[];
  /** The oldest version comes first. */
  versions: SecretVersion[];
  createdAt: number;
  changedAt: number;
  /** A secret has this member during its recovery window. */
  deletion?: { requestedAt: number; dueAt: number } | undefined;
}

/** The value as a guest would print it. Bytes that are not text can be printed only in base64. */
export function printedValueOf(value: SecretValue): string {
  if (value.text !== undefined) return value.text;
  const bytes = Buffer.from(value.binary, 'base64');
  return isUtf8(bytes) ? bytes.toString() : value.binary;
}

export function invalidParameter(message: string): ApiError {
  return new ApiError('InvalidParameterException', message);
}

export function notFound(what: string): ApiError {
  return new ApiError('ResourceNotFoundException', `Secrets Manager can't find the specified ${what}`);
}
