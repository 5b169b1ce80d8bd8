import { expect, test } from 'vitest';
import { compileConditions } from '../../src/services/load-balancing/conditions.ts';

const compile = (regex) => compileConditions([{ Field: 'path-pattern', RegexValues: [regex] }]);

test.each(['a(?=b)', '(?<!a)b', '(a)\\1', '\\p{L}'])('AWS has no such regular expression as %s', (regex) => {
  expect(() => compile(regex)).toThrow('not a valid regular expression');
});

test.each(['(?:a|b)\\d+', '\\(?=', '[(?!]', '\\\\1'])('%s only looks like one that AWS lacks', (regex) => {
  expect(compile(regex)).toEqual([{ field: 'path', patterns: [regex] }]);
});
