import { randomInt } from 'node:crypto';
import { checkLimits } from '../common/constraints.ts';
import { invalidParameter } from './model.ts';

/** The members are named as in GetRandomPassword and in a template's GenerateSecretString. */
export interface PasswordRules {
  PasswordLength?: number;
  ExcludeCharacters?: string;
  ExcludeLowercase?: boolean;
  ExcludeUppercase?: boolean;
  ExcludeNumbers?: boolean;
  ExcludePunctuation?: boolean;
  IncludeSpace?: boolean;
  RequireEachIncludedType?: boolean;
}

function pick(characters: string[]): string {
  return characters[randomInt(characters.length)]!;
}

export function randomPassword(rules: PasswordRules): string {
  const { PasswordLength = 32, ExcludeCharacters = '', RequireEachIncludedType = true } = rules;
  checkLimits('ValidationException', 'passwordLength', PasswordLength, { min: 1, max: 4096 });
  const allowed = (characters: string): string[] =>
    characters.split('').filter((each) => !ExcludeCharacters.includes(each));
  const types = [
    !rules.ExcludeLowercase && 'abcdefghijklmnopqrstuvwxyz',
    !rules.ExcludeUppercase && 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
    !rules.ExcludeNumbers && '0123456789',
    !rules.ExcludePunctuation && '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
  ]
    .map((type) => allowed(type || ''))
    .filter((type) => type.length > 0);
  const alphabet = [...types.flat(), ...allowed(rules.IncludeSpace ? ' ' : '')];
  if (alphabet.length === 0) throw invalidParameter('All characters have been excluded from selection.');
  const required = RequireEachIncludedType ? types : [];
  if (PasswordLength < required.length)
    throw invalidParameter('Password length is too short based on the required types.');

  const password = Array.from({ length: PasswordLength - required.length }, () => pick(alphabet));
  for (const type of required) password.splice(randomInt(password.length + 1), 0, pick(type));
  return password.join('');
}
