import type { MessageAttributeValue } from '@aws-sdk/client-sqs';
import { isBinary, type MessageAttribute } from '../message-content.ts';

type WireAttributes = Record<string, MessageAttributeValue>;

export function readAttributes(attributes: WireAttributes = {}): MessageAttribute[] {
  return Object.entries(attributes).map(([name, { DataType: type = '', StringValue = '', BinaryValue = [] }]) => ({
    name,
    type,
    value: isBinary({ type }) ? Buffer.from(BinaryValue).toString('base64') : StringValue,
  }));
}

export function writeAttributes(attributes: MessageAttribute[]): WireAttributes | undefined {
  const entries = attributes.map(({ name, type, value }): [string, MessageAttributeValue] => [
    name,
    {
      DataType: type,
      ...(isBinary({ type }) ? { BinaryValue: Buffer.from(value, 'base64') } : { StringValue: value }),
    },
  ]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
