import { expect, test } from 'vitest';
import { checkConditions, conditionPlan } from '../../../src/aws/load-balancing/rule-conditions.ts';

const compile = (regex) => conditionPlan({ Field: 'path-pattern', RegexValues: [regex] });

test.each(['a(?=b)', '(?<!a)b', '(a)\\1', '\\p{L}'])('AWS has no such regular expression as %s', (regex) => {
  expect(() => compile(regex)).toThrow('not a valid regular expression');
});

test.each(['(?:a|b)\\d+', '\\(?=', '[(?!]', '\\\\1'])('%s only looks like one that AWS lacks', (regex) => {
  expect(compile(regex)).toEqual({ field: 'path', patterns: [regex] });
});

test('a rule holds six wildcards over all its conditions, not counting escaped ones and regular expressions', () => {
  const holding = (Value) => () =>
    checkConditions([
      { Field: 'host-header', Values: ['*.example.*'] },
      { Field: 'path-pattern', PathPatternConfig: { Values: ['/*/a?'], RegexValues: ['^/b.*'] } },
      { Field: 'query-string', QueryStringConfig: { Values: [{ Key: 'k*', Value }] } },
    ]);
  expect(holding('*\\*')).not.toThrow();
  expect(holding('*v?')).toThrow("A rule can only have '6' condition wildcards");
});

const onHost = (host) => () => checkConditions([{ Field: 'host-header', HostHeaderConfig: { Values: [host] } }]);

test.each(['example.com:8443', 'https://example.com', 'example.com.', 'web-1', '10.0.0.1'])('%s is no host', (host) => {
  expect(onHost(host)).toThrow('contains a character that is not valid');
});

test.each(['my_app-1.Example.com', 'api.*', '127.81.4.9'])('%s is a host', (host) => {
  expect(onHost(host)).not.toThrow();
});
