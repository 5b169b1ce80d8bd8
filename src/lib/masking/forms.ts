import type { Json } from '../json.ts';
import { parseJson } from '../json-text.ts';

// This file lists the forms in which a secret can appear in a log: whole, by its fields, split by a shell, or in
// base64.

/** The texts that give a secret away, before any escaping. */
export interface Forms {
  plain: string[];
  base64: string[];
}

const SECRET_FIELD = /pass|pwd|pw$|secret|token|key|credential|auth|salt|pin$/i;
/** Fields that say where a password is used, as in RDS's secrets. An explanation needs these words. */
const DESCRIPTIVE_FIELD =
  /(user|name|engine|host|port|database|db|schema|identifier|region|arn|env|environment|stage|type|version)$/i;
const SHORTEST_FIELD = 4;
const SHORTEST_BASE64 = 4;
const ASSIGNMENT = /^(?:export )?([\w.-]+) ?(?:=|: ) ?(["']?)(.+)\2$/;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/@]+)@/;
const SHELL_SEPARATORS = /[\s;&|<>()`]+/;
const SHELL_QUOTING = /\\(.)|'([^']*)'|"([^"]*)"/g;
const SHELL_VARIABLES = /\$(?:[A-Za-z_]\w*|\{\w+\}|[\d@*!])/g;

export function formsOf(secret: string): Forms {
  const values = valuesIn(secret.trim());
  const wholes = [...values, ...values.flatMap((value) => URL_PASSWORD.exec(value)?.[1] ?? [])];
  // A document's words are mostly harmless, and nobody pastes one into a command as a single word.
  const pieces = secret.trim().includes('\n') ? [] : values.filter((value) => !isJson(value)).flatMap(shellPiecesOf);
  return {
    // A query string has `+` for a space.
    plain: [...wholes, ...wholes.map((value) => value.replaceAll(' ', '+')), ...pieces],
    base64: wholes.flatMap(base64Of),
  };
}

/** The secret itself and its fields. None spans lines, since logs are masked line by line. */
function valuesIn(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  if (isJson(secret)) return [...(lines.length === 1 ? lines : []), ...fieldsIn(parseJson(secret) ?? null, '')];
  if (lines.length === 1) return lines;
  return lines
    .filter((line) => line.length >= SHORTEST_FIELD && /[\p{L}\d]/u.test(line))
    .flatMap((line) => {
      const [, name = '', , value] = ASSIGNMENT.exec(line) ?? [];
      return [line, ...fieldsIn(value ?? null, name)];
    });
}

function isJson(text: string): boolean {
  return /^[{[]/.test(text) && parseJson(text) !== undefined;
}

function fieldsIn(value: Json, name: string): string[] {
  if (value === null || typeof value === 'boolean') return [];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsIn(item, name));
  if (typeof value === 'object') return Object.entries(value).flatMap(([key, field]) => fieldsIn(field ?? null, key));
  const text = String(value).trim();
  const isHarmless = DESCRIPTIVE_FIELD.test(name) || text.length < SHORTEST_FIELD || /^(true|false)$/i.test(text);
  return isHarmless && !SECRET_FIELD.test(name) ? [] : valuesIn(text);
}

/** What a shell makes of a value that was pasted into a script: it expands variables, removes quotes and splits words. */
function shellPiecesOf(value: string): string[] {
  const expanded = value.replace(SHELL_VARIABLES, '');
  // Which quotes pair up depends on those that the script has around the value.
  const unquoted = [expanded.replace(SHELL_QUOTING, '$1$2$3'), expanded.replace(/["'\\]/g, '')];
  const texts = [...new Set([value, expanded, ...unquoted])];
  const words = texts.flatMap((text) => text.split(SHELL_SEPARATORS));
  const pieces = [...texts, ...words, ...words.flatMap((word) => word.split(/[$"'\\=]/))];
  // The short words of a phrase, such as "the", are in every log.
  const shortest = /\s/.test(value) ? 4 : 3;
  return pieces.map((piece) => piece.trim()).filter((piece) => piece.length >= shortest);
}

/** The characters that the value alone decides, wherever it begins in a group of three bytes, in both alphabets. */
function base64Of(value: string): string[] {
  const alone = [value, `${value}\n`].map((text) => Buffer.from(text).toString('base64'));
  const inside = [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + value);
    const [start, end] = [Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3)];
    return [bytes.toString('base64').slice(start, end), bytes.toString('base64url').slice(start, end)];
  });
  return [...alone, ...inside].filter((form) => value !== '' && form.length >= SHORTEST_BASE64);
}
