import { describe, expect, test } from 'vitest';
import { resolveDynamicReferences } from '../../src/template/dynamic-references.ts';
import { UNKNOWN } from '../../src/template/model.ts';
import { conformProperties } from '../../src/template/properties.ts';
import { problemOf, problemsOf } from '../support/templates.ts';

const GROUP = 'AWS::EC2::SecurityGroup';
const withRule = (rule) => ({ GroupDescription: '80', SecurityGroupIngress: [{ IpProtocol: '6', ...rule }] });

describe('conformProperties', () => {
  test('converts to the types of the schema, at any depth', () => {
    expect(conformProperties(GROUP, withRule({ FromPort: '-1' }))).toEqual(withRule({ FromPort: -1 }));
    expect(conformProperties('AWS::SQS::Queue', { FifoQueue: 'True' })).toEqual({ FifoQueue: true });
  });

  test.each([
    [GROUP, withRule({ FromPort: UNKNOWN, ToPort: '{{resolve:ssm:/port}}' })],
    [GROUP, { GroupDescription: '', Tags: UNKNOWN }],
    ['AWS::SQS::Queue', { RedrivePolicy: { maxReceiveCount: '3' } }],
    ['AWS::RDS::DBSecurityGroup', { GroupDescription: '', DBSecurityGroupIngress: { CIDRIP: '10.0.0.0/8' } }],
    ['AWS::CloudFormation::CustomResource', { ServiceToken: 't', Anything: '1' }],
    ['Custom::Thing', { Anything: '1' }],
  ])('leaves %s of %j as it is', (type, properties) => {
    expect(conformProperties(type, properties)).toEqual(properties);
  });

  test.each([
    ['AWS::SSM::Parameter', { Value: 'v' }, 'The property {/Type} is required', ['Type']],
    [
      'AWS::SSM::Parameter',
      { Value: 'v', Type: 'hunter2' },
      'Value of property {/Type} is not one of the allowed values',
      ['Type'],
    ],
    [
      'AWS::SNS::Topic',
      { constructor: 'a' },
      'Encountered unsupported properties in {/}: [constructor]',
      ['constructor'],
    ],
    [
      'AWS::SNS::Topic',
      { TopicName: ['a'] },
      'Value of property {/TopicName} does not match type {String}',
      ['TopicName'],
    ],
    ['AWS::EC2::VPC', { Tags: [{ Key: 'k' }] }, 'The property {/Tags/0/Value} is required', ['Tags', 0, 'Value']],
    [
      'AWS::EC2::Instance',
      { SecurityGroupIds: 'sg-1' },
      'Value of property {/SecurityGroupIds} does not match type {Array}',
      ['SecurityGroupIds'],
    ],
    [
      GROUP,
      withRule({ ToPort: 'hunter2' }),
      'Value of property {/SecurityGroupIngress/0/ToPort} does not match type {Integer}',
      ['SecurityGroupIngress', 0, 'ToPort'],
    ],
  ])('refuses %s of %j', (type, properties, reason, path) => {
    const problem = problemOf(() => conformProperties(type, properties));
    expect(problem).toMatchObject({
      awsMessage: `Property validation failure: [${reason}]`,
      path: ['Properties', ...path],
    });
    expect(JSON.stringify(problem)).not.toContain('hunter2');
  });

  test('reports every problem, with the name that was meant', () => {
    expect(
      problemsOf(() => conformProperties(GROUP, withRule({ CidrIP: 'a', ToPort: '1.5' }))).map(
        ({ explanation }) => explanation,
      ),
    ).toEqual([
      'SecurityGroupIngress[0] has no property CidrIP. Did you mean CidrIp?',
      'SecurityGroupIngress[0].ToPort must be a whole number, but is text.',
    ]);
  });

  test('a list among the parameters of a nested stack is refused in its own words', () => {
    const problem = problemOf(() =>
      conformProperties('AWS::CloudFormation::Stack', { TemplateURL: 'u', Parameters: { Zones: ['a'] } }),
    );
    expect(problem.awsMessage).toBe(
      'Value of property Parameters must be an object with String (or simple type) properties',
    );
    expect(problem.explanation).toContain('Fn::Join');
  });
});

describe('resolveDynamicReferences', () => {
  const SECRET_ARN = 'arn:aws:secretsmanager:eu-west-2:123456789012:secret:db-AbC123';
  const parsed = (text) =>
    JSON.parse(
      resolveDynamicReferences({ MasterUserPassword: text }, JSON.stringify, 'AWS::RDS::DBInstance').MasterUserPassword,
    );

  test.each([
    ['ssm:/app/name', { service: 'ssm', name: '/app/name' }],
    ['ssm-secure:key:3', { service: 'ssm-secure', name: 'key', version: 3 }],
    ['secretsmanager:db', { service: 'secretsmanager', secretId: 'db' }],
    ['secretsmanager:db::::v1', { service: 'secretsmanager', secretId: 'db', versionId: 'v1' }],
    [
      `secretsmanager:${SECRET_ARN}:SecretString:user:AWSPREVIOUS`,
      { service: 'secretsmanager', secretId: SECRET_ARN, jsonKey: 'user', versionStage: 'AWSPREVIOUS' },
    ],
  ])('parses %s', (body, reference) => {
    expect(parsed(`{{resolve:${body}}}`)).toEqual(reference);
  });

  test.each([
    'ssm:name:label',
    'ssm:',
    'vault:name',
    'secretsmanager:db:password',
    'secretsmanager:db:SecretString:k:stage:id',
  ])('refuses %s', (body) => {
    expect(problemOf(() => parsed(`{{resolve:${body}}}`)).awsMessage).toMatch(/^Incorrect format is used/);
  });

  test('replaces each reference once, anywhere in a string', () => {
    const lookup = ({ name }) => `$&{{resolve:ssm:${name}2}}`;
    expect(
      resolveDynamicReferences({ A: ['{{x}} {{resolve:ssm:a}}-{{resolve:ssm:b}}'] }, lookup, 'AWS::SNS::Topic'),
    ).toEqual({ A: ['{{x}} $&{{resolve:ssm:a2}}-$&{{resolve:ssm:b2}}'] });
  });

  test('refuses ssm-secure outside the properties that take it', () => {
    const problem = problemOf(() =>
      resolveDynamicReferences({ Value: '{{resolve:ssm-secure:key}}' }, () => '', 'AWS::SSM::Parameter'),
    );
    expect(problem.awsMessage).toBe('SSM Secure reference is not supported in: [AWS::SSM::Parameter/Properties/Value]');
  });
});
