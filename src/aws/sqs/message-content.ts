import { createHash, hash } from 'node:crypto';
import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { missingParameter } from './errors.ts';

const MAX_ATTRIBUTES = 10;
const ALLOWED_TEXT = /^[\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]*$/u;
const ATTRIBUTE_NAME = /^(?!aws\.|amazon\.|\.)(?!.*\.\.)[\p{L}\p{N}_.-]{1,256}(?<!\.)$/iu;

/** SNS's message attributes have the same form. A binary value is in base64. */
export interface MessageAttribute {
  name: string;
  type: string;
  value: string;
}

export interface MessageContent {
  body: string;
  attributes: MessageAttribute[];
}

export function isBinary(attribute: { type: string }): boolean {
  return attribute.type.startsWith('Binary');
}

function bytesOf(attribute: MessageAttribute): Buffer {
  return Buffer.from(attribute.value, isBinary(attribute) ? 'base64' : 'utf8');
}

export function sizeOf({ body, attributes }: MessageContent): number {
  return attributes.reduce(
    (total, each) => total + Buffer.byteLength(each.name + each.type) + bytesOf(each).length,
    Buffer.byteLength(body),
  );
}

export function checkContent(content: MessageContent, maxBytes: number): void {
  if (content.body === '') throw missingParameter('MessageBody');
  if (sizeOf(content) > maxBytes) {
    throw invalidValue(`One or more parameters are invalid. Reason: Message must be shorter than ${maxBytes} bytes.`);
  }
  if (!ALLOWED_TEXT.test(content.body)) {
    throw new ApiError(
      'InvalidMessageContents',
      'Invalid characters found. Valid unicode characters are #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF',
    );
  }
  const { length } = content.attributes;
  if (length > MAX_ATTRIBUTES) {
    throw invalidValue(`Number of message attributes [${length}] exceeds the allowed maximum [${MAX_ATTRIBUTES}].`);
  }
  content.attributes.forEach(checkAttribute);
}

export function checkAttribute({ name, type, value }: MessageAttribute): void {
  if (!ATTRIBUTE_NAME.test(name)) throw invalidValue(`Message (user) attribute name '${name}' is invalid.`);
  if (!/^(String|Number|Binary)(\..+)?$/.test(type)) {
    throw invalidValue(
      `The type of message (user) attribute '${name}' is invalid. You must use only the following supported type prefixes: Binary, Number, String.`,
    );
  }
  if (value === '') {
    throw invalidValue(`Message (user) attribute '${name}' must contain a non-empty value of type '${type}'.`);
  }
  if (type.startsWith('Number') && !Number.isFinite(Number(value))) {
    throw invalidValue(`Can't cast the value of message (user) attribute '${name}' to a number.`);
  }
}

export function md5OfBody(body: string): string {
  return hash('md5', body);
}

/** Digests each attribute in name order: its name, type, a byte for text or binary, and value, with their lengths. */
export function md5OfAttributes(attributes: MessageAttribute[]): string | undefined {
  if (attributes.length === 0) return undefined;
  const md5 = createHash('md5');
  const field = (bytes: Buffer): void => {
    const length = Buffer.alloc(4);
    length.writeUInt32BE(bytes.length);
    md5.update(length).update(bytes);
  };
  for (const attribute of attributes.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    field(Buffer.from(attribute.name));
    field(Buffer.from(attribute.type));
    md5.update(Buffer.of(isBinary(attribute) ? 2 : 1));
    field(bytesOf(attribute));
  }
  return md5.digest('hex');
}
