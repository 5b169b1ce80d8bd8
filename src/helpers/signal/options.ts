import { CONNECTION_OPTIONS } from '../aws/connection-options.ts';
import type { Option } from '../common/options.ts';

/** optparse reads an integer as hexadecimal, binary, octal after a zero, or decimal. */
const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|(?!0)\s*[+-]?\d+)\s*$/i;

export const SIGNAL_OPTIONS = {
  ...CONNECTION_OPTIONS,
  stack: { ...CONNECTION_OPTIONS.stack, short: undefined },
  resource: { ...CONNECTION_OPTIONS.resource, short: undefined },
  success: {
    short: 's',
    value: 'BOOLEAN',
    help: 'true or false (default: true)',
    check: (value) =>
      /^(true|false)$/.test(value) ? undefined : `invalid choice: '${value}' (choose from 'true', 'false')`,
  },
  'exit-code': {
    short: 'e',
    value: 'NUMBER',
    help: 'Signal failure unless this is 0',
    check: (value) => (INTEGER.test(value) ? undefined : `invalid integer value: '${value}'`),
  },
  id: { short: 'i', value: 'ID', help: "The signal's unique id (default: the instance id)" },
  reason: { short: 'r', value: 'TEXT', help: 'The reason, for a wait condition' },
  data: { short: 'd', value: 'TEXT', help: 'The data, for a wait condition' },
} satisfies Record<string, Option>;

export type SignalOptions = Partial<Record<keyof typeof SIGNAL_OPTIONS, string>>;
export type Status = 'SUCCESS' | 'FAILURE';

export function statusOf(options: SignalOptions): Status {
  return options.success === 'false' || Number(options['exit-code'] ?? 0) !== 0 ? 'FAILURE' : 'SUCCESS';
}
