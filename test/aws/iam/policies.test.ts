import { describe, expect, test } from 'vitest';
import { awsPolicyArns, findAwsPolicy } from '../../../src/aws/iam/aws-policies.ts';
import { conditionContext } from '../../../src/aws/iam/policy/conditions.ts';
import { evaluate } from '../../../src/aws/iam/policy/evaluate.ts';
import { checkPolicy } from '../../../src/aws/iam/policy/grammar.ts';
import { statementsOf } from '../../../src/aws/iam/policy/statements.ts';
import { allow, deny, policyOf, policyText, trust } from '../../support/policies.ts';

const ROLE = 'arn:aws:iam::123456789012:role/web';
const SESSION = 'arn:aws:sts::123456789012:assumed-role/web/one';
const GET = 's3:GetObject';
const KEYS = {
  'aws:username': 'a*',
  count: '5',
  when: '2026-01-01T00:00:00Z',
  ip: '10.0.1.9',
  tags: ['x', 'y'],
  flag: 'true',
};

function verdict(policies, overrides = {}) {
  const caller = { arn: SESSION, roleArn: ROLE, accountId: '123456789012' };
  const request = {
    action: GET,
    resource: 'arn:aws:s3:::b/a*/key',
    caller,
    context: conditionContext(KEYS),
    ...overrides,
  };
  const parsed = Object.entries({ identity: [], ...policies }).map(([kind, each]) => [
    kind,
    statementsOf(policyOf(...each)),
  ]);
  const decision = evaluate(request, Object.fromEntries(parsed));
  return decision.allowed ? 'allowed' : `${decision.explicit ? 'denied by' : 'not in'} ${decision.by}`;
}

describe('evaluation', () => {
  const to = (AWS) => allow(GET, '*', { Principal: { AWS } });

  test.each([
    [{}, 'not in identity'],
    [{ identity: [allow('S3:get*', 'arn:aws:s3:::b/*/k?y')] }, 'allowed'],
    [{ identity: [allow(GET, 'arn:aws:s3:::b')] }, 'not in identity'],
    [{ identity: [allow(GET, 'arn:aws:s3:::B/*')] }, 'not in identity'],
    [{ identity: [allow('*'), deny(GET)] }, 'denied by identity'],
    [{ identity: [{ Effect: 'Allow', NotAction: 'iam:*', NotResource: 'arn:aws:s3:::other/*' }] }, 'allowed'],
    [{ identity: [{ Effect: 'Allow', NotAction: 's3:*', Resource: '*' }] }, 'not in identity'],
    [{ identity: [allow(GET, 'arn:aws:s3:::b/${aws:username}/key')] }, 'allowed'],
    [{ identity: [allow(GET, 'arn:aws:s3:::b/${aws:username}')] }, 'not in identity'],
    [{ identity: [allow(GET, "arn:aws:s3:::${absent, 'b'}/a${*}/*")] }, 'allowed'],
    [{ identity: [allow(GET, 'arn:aws:s3:::b/${absent}*')] }, 'not in identity'],
    [{ identity: [allow('*')], boundary: [allow('ec2:*')] }, 'not in boundary'],
    [{ identity: [allow('*')], session: [allow('ec2:*')] }, 'not in session'],
    [{ resource: [to('123456789012')] }, 'not in identity'],
    [{ resource: [to(ROLE)] }, 'allowed'],
    [{ resource: [to(ROLE)], boundary: [] }, 'not in boundary'],
    [{ resource: [to(SESSION)], boundary: [] }, 'allowed'],
    [{ resource: [to(`${ROLE}2`)] }, 'not in identity'],
    [
      { identity: [allow('*')], resource: [deny(GET, '*', { Principal: { AWS: '123456789012' } })] },
      'denied by resource',
    ],
    [
      { identity: [allow('*')], resource: [deny(GET, '*', { NotPrincipal: { AWS: `${ROLE}2` } })] },
      'denied by resource',
    ],
  ])('%j is %s', (policies, expected) => {
    expect(verdict(policies)).toBe(expected);
  });

  test('an unsigned caller needs a grant to everyone', () => {
    expect(verdict({ resource: [to('*')] }, { caller: undefined })).toBe('allowed');
    expect(verdict({ resource: [to('123456789012')] }, { caller: undefined })).toBe('not in identity');
  });

  test('a pattern full of wildcards does not backtrack for ever', () => {
    expect(verdict({ identity: [allow(GET, `${'*a'.repeat(200)}b`)] }, { resource: 'a'.repeat(1000) })).toBe(
      'not in identity',
    );
  });

  test.each([
    ['StringEquals', 'AWS:UserName', ['b', 'a*'], true],
    ['StringEquals', 'absent', 'a', false],
    ['StringEqualsIfExists', 'absent', 'a', true],
    ['StringNotEquals', 'absent', 'a', true],
    ['StringNotEqualsIgnoreCase', 'flag', ['x', 'TRUE'], false],
    ['ArnNotLike', 'ip', '10.*', false],
    ['NumericLessThan', 'count', 10, true],
    ['NumericNotEquals', 'count', '5.0', false],
    ['DateGreaterThanEquals', 'when', '2026-06-01T00:00:00Z', false],
    ['Bool', 'flag', true, true],
    ['IpAddress', 'ip', '10.0.0.0/16', true],
    ['NotIpAddress', 'ip', '10.0.0.0/24', true],
    ['Null', 'absent', true, true],
    ['Null', 'flag', 'true', false],
    ['ForAllValues:StringEquals', 'tags', ['x'], false],
    ['ForAllValues:StringEquals', 'absent', ['x'], true],
    ['ForAnyValue:StringEquals', 'tags', ['x'], true],
    ['ForAnyValue:StringNotEquals', 'absent', ['x'], false],
  ])('%s of %s and %j is %s', (operator, key, wanted, holds) => {
    const identity = [allow(GET, '*', { Condition: { [operator]: { [key]: wanted } } })];
    expect(verdict({ identity }) === 'allowed').toBe(holds);
  });
});

describe('grammar', () => {
  test.each([
    ['inline', '{', 'Syntax errors in policy.'],
    ['inline', policyText(allow('s3:“GetObject”')), 'Syntax errors in policy.'],
    ['inline', JSON.stringify({ Version: '2024-01-01', Statement: allow('*') }), 'Syntax errors in policy.'],
    ['inline', policyText({ ...allow('*'), Effect: 'allow' }), 'Syntax errors in policy.'],
    ['inline', policyText(allow('*', [['*']])), 'Syntax errors in policy.'],
    ['inline', policyText(allow('*', '*', { Condition: { StringIs: { a: 'b' } } })), 'Syntax errors in policy.'],
    ['inline', policyText({ Effect: 'Allow', Action: '*' }), 'Policy statement must contain resources.'],
    ['inline', policyText(allow('GetObject')), 'must be prefaced by a vendor'],
    ['inline', policyText(allow('*', 'my-bucket/*')), 'Resource my-bucket/* must be in ARN format or "*".'],
    ['inline', policyText(allow('*', 'arn:aws:s3:bucket')), 'The policy failed legacy parsing'],
    ['inline', policyText(allow('*', 'arn:${AWS::Partition}:s3:::b')), 'The policy failed legacy parsing'],
    ['inline', policyText(allow('*', 'arn:aws:s3:us-east-1::bucket')), 'can not contain region information.'],
    ['inline', policyText(allow('*', '*', { Principal: '*' })), 'should not specify a principal.'],
    ['inline', policyText(allow('*', '*', { Sid: 'two words' })), 'must be alpha-numeric'],
    ['managed', JSON.stringify({ Statement: allow('*') }), 'must be version 2012-10-17 or greater.'],
    ['trust', policyText(trust({ Service: 'ec2' })), 'Invalid principal in policy: "SERVICE":"ec2"'],
    ['trust', policyText(trust({ AWS: '*' }, { Resource: '*' })), 'Has prohibited field Resource'],
    ['trust', policyText(trust({ AWS: '*' }, { Action: GET })), 'may only specify STS AssumeRole actions.'],
  ])('refuses the %s policy %s', (use, text, message) => {
    expect(() => checkPolicy(text, use)).toThrow(message);
  });

  test("accepts every one of AWS's managed policies", () => {
    const refused = awsPolicyArns('aws').flatMap((arn) => {
      try {
        const { document } = findAwsPolicy(arn).versions[0];
        // AWS does not hold itself to the size limit.
        if (document.length < 131_072) checkPolicy(document, 'inline');
        return [];
      } catch (error) {
        return `${arn}: ${error.message} ${error.explanation}`;
      }
    });
    expect(awsPolicyArns('aws').length).toBeGreaterThan(1000);
    expect(refused).toEqual([]);
  });
});
