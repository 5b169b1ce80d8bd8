import { ApiError } from '../../protocol/api-error.ts';
import type { Tag } from '../tags.ts';

export const CURRENT = 'AWSCURRENT';
export const PREVIOUS = 'AWSPREVIOUS';

/** Text, or bytes in base64. */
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
  /** Oldest first. */
  versions: SecretVersion[];
  createdAt: number;
  changedAt: number;
  /** Set during the recovery window. */
  deletion?: { requestedAt: number; dueAt: number } | undefined;
}

export function invalidParameter(message: string): ApiError {
  return new ApiError('InvalidParameterException', message);
}

export function notFound(what: string): ApiError {
  return new ApiError('ResourceNotFoundException', `Secrets Manager can't find the specified ${what}`);
}
