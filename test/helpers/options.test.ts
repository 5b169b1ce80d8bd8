import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CONNECTION_OPTIONS } from '../../src/helpers/aws/connection-options.ts';
import { parseCommandLine, UsageError } from '../../src/helpers/common/options.ts';
import { SIGNAL_OPTIONS, statusOf } from '../../src/helpers/signal/options.ts';

const TABLE = { ...CONNECTION_OPTIONS, verbose: { short: 'v', help: '' } };
const parse = (line, table = TABLE) => parseCommandLine(table, line.split(' '));

test('every way to write an option gives its value, the last one winning', () => {
  const forms = [
    (name, value) => [`--${name}`, value],
    (name, value) => [`--${name}=${value}`],
    (name, value) => [`--${name.slice(0, 3)}`, value],
    (name, value) => [`-${name[0]}`, value],
    (name, value) => [`-${name[0]}${value}`],
  ];
  const value = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('--', '-v', '--region', '=\n='));
  const setting = fc.tuple(fc.constantFrom('stack', 'resource', 'url'), value, fc.constantFrom(...forms));
  fc.assert(
    fc.property(fc.array(setting), fc.array(fc.string()), (settings, rest) => {
      const args = settings.flatMap(([name, text, form]) => [...form(name, text), name]);
      expect(parseCommandLine(TABLE, [...args, '--', ...rest])).toEqual({
        options: Object.fromEntries(settings),
        positionals: [...settings.map(([name]) => name), ...rest],
      });
    }),
  );
});

test('any words either parse or raise a usage error', () => {
  const word = fc.tuple(fc.constantFrom('', '-', '--'), fc.string()).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.array(word), (args) => {
      try {
        parseCommandLine(SIGNAL_OPTIONS, args);
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
      }
    }),
  );
});

test('one dash is never a long option', () => {
  expect(parse('-stack S -')).toEqual({ options: { stack: 'tack' }, positionals: ['S', '-'] });
  expect(parse('-vs=S').options).toEqual({ verbose: '', stack: '=S' });
});

test.each([
  ['--s x', 'ambiguous option: --s (--secret-key, --stack?)'],
  ['--Stack x', 'no such option: --Stack'],
  ['--constructor', 'no such option: --constructor'],
  ['-s', '-s option requires 1 argument'],
  ['--verb=1', '--verbose option does not take a value'],
])('%s is refused', (line, message) => {
  expect(() => parse(line)).toThrow(new UsageError(message));
});

test.each([
  ['-e 0', 'SUCCESS'],
  ['-e 0x0', 'SUCCESS'],
  ['-e 00', 'SUCCESS'],
  ['-e -1', 'FAILURE'],
  ['-e 0x10 -s true', 'FAILURE'],
  ['-e 0 -s false', 'FAILURE'],
])('cfn-signal %s means %s', (line, status) => {
  expect(statusOf(parse(line, SIGNAL_OPTIONS).options)).toBe(status);
});

test.each([
  ['-e 09', "option -e: invalid integer value: '09'"],
  ['-e ', "option -e: invalid integer value: ''"],
  ['-s True', "option -s: invalid choice: 'True' (choose from 'true', 'false')"],
])('cfn-signal %s is refused', (line, message) => {
  expect(() => parse(line, SIGNAL_OPTIONS)).toThrow(message);
});
