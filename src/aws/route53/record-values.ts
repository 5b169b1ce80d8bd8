import { isIPv4, isIPv6 } from 'node:net';
import type { ApiError } from '../../lib/api-error.ts';
import { bareName } from '../../lib/dns-zones.ts';
import { isNumberBetween } from '../common/constraints.ts';
import { invalidBatch } from './errors.ts';

// This file checks a record's value against the format of its type.

type Test = (text: string) => boolean;

interface Format {
  accepts: Test;
  example: string;
  /** What Route 53 says of a value that does not fit, where that is known. */
  awsMessage?: string;
}

const NAME = /^(?=.{1,253}$)[!-\-/-~]{1,63}(\.[!-\-/-~]{1,63})*$/;
const MAX_VALUE_LENGTH = 4000;

const like =
  (pattern: RegExp): Test =>
  (text) =>
    pattern.test(text);
const unsigned =
  (bits: number): Test =>
  (text) =>
    isNumberBetween(text, 0, 2 ** bits - 1);
const [byte, short, long] = [unsigned(8), unsigned(16), unsigned(32)];
const hex = like(/^[\da-f ]+$/i);
const host: Test = (text) => text === '.' || isDomainName(bareName(text));

/** Builds a test of fields that spaces separate. The last field takes the rest of the value. */
function fields(...tests: Test[]): Test {
  return (value) => {
    const words = value.split(/ +/);
    const rest = words.splice(tests.length - 1).join(' ');
    return tests.every((test, index) => test(words[index] ?? rest));
  };
}

const HOST: Format = {
  accepts: host,
  example: 'www.example.com',
  awsMessage: 'DomainLabelEmpty (Domain label is empty)',
};
const TEXT: Format = {
  accepts: like(/^("([^"\\]|\\.){0,255}" *)+$/),
  example: '"up to 255 characters" "and then more"',
  awsMessage: 'InvalidCharacterString (Value should be enclosed in quotation marks)',
};
const BINDING: Format = { accepts: fields(short, (rest) => host(rest.split(' ')[0]!)), example: '1 . alpn="h2"' };

const FORMATS = new Map<string, Format>(
  Object.entries({
    A: {
      accepts: isIPv4,
      example: '192.0.2.1',
      awsMessage: 'ARRDATAIllegalIPv4Address (Value is not a valid IPv4 address)',
    },
    AAAA: {
      accepts: isIPv6,
      example: '2001:db8::1',
      awsMessage: 'AAAARRDATAIllegalIPv6Address (Value is not a valid IPv6 address)',
    },
    CAA: {
      accepts: fields(byte, like(/^\w+$/), like(/^".*"$/)),
      example: '0 issue "ca.example.com"',
      awsMessage: "CAARRDATANotThreeFields (CAA record doesn't have 3 fields)",
    },
    CNAME: HOST,
    DS: { accepts: fields(short, byte, byte, hex), example: '12345 13 2 0123abcd' },
    HTTPS: BINDING,
    MX: {
      accepts: fields(short, host),
      example: '10 mail.example.com',
      awsMessage: "MXRRDATANotTwoFields (MX record doesn't have 2 fields)",
    },
    NAPTR: {
      accepts: fields(short, short, like(/^("([^"\\]|\\.)*" +){3}\S+$/)),
      example: '100 10 "S" "SIP+D2U" "" sip.example.com',
    },
    NS: HOST,
    PTR: HOST,
    SOA: {
      accepts: fields(host, host, long, long, long, long, long),
      example: 'ns.example.com admin.example.com 1 7200 900 1209600 86400',
      awsMessage: "SOARRDATANotSevenFields (SOA record doesn't have 7 fields)",
    },
    SPF: TEXT,
    SRV: {
      accepts: fields(short, short, short, host),
      example: '10 5 5060 sip.example.com',
      awsMessage: "SRVRRDATANotFourFields (SRV record doesn't have 4 fields)",
    },
    SSHFP: { accepts: fields(byte, byte, hex), example: '4 2 0123abcd' },
    SVCB: BINDING,
    TLSA: { accepts: fields(byte, byte, byte, hex), example: '3 1 1 0123abcd' },
    TXT: TEXT,
  }),
);

export const RECORD_TYPES = [...FORMATS.keys()];

export function isDomainName(name: string): boolean {
  return NAME.test(name);
}

export function checkValue(type: string, value: string): void {
  const { accepts, example } = FORMATS.get(type)!;
  if (value.length > MAX_VALUE_LENGTH)
    throw invalidBatch(`A value of a record is at most ${MAX_VALUE_LENGTH} characters long`);
  if (!accepts(value)) throw malformedValue(type, value, `A value of the type ${type} looks like this: ${example}`);
}

export function malformedValue(type: string, value: string, explanation: string): ApiError {
  const awsMessage = FORMATS.get(type)?.awsMessage ?? `Value is not a valid ${type} record`;
  return invalidBatch(
    `Invalid Resource Record: 'FATAL problem: ${awsMessage} encountered with '${value}''`,
    explanation,
  );
}
