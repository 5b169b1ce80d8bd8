import { expect, test } from 'vitest';
import { resourceSchema, resourceTypeNames } from '../../src/schemas/resource-schemas.ts';

test('a schema says what is required, what replaces, and what can be read', () => {
  const subnet = resourceSchema('AWS::EC2::Subnet');
  expect(subnet.properties.VpcId).toEqual({ type: { kind: 'string' }, required: true, replacement: 'yes' });
  expect(subnet.properties.MapPublicIpOnLaunch).toMatchObject({ required: false, replacement: 'no' });
  expect(subnet.attributes).toMatchObject({ SubnetId: { list: false }, Ipv6CidrBlocks: { list: true } });
  expect(subnet.primaryIdentifier).toEqual(['SubnetId']);
  expect(resourceSchema('AWS::SQS::Queue').arnTemplate).toBe('arn:${Partition}:sqs:${Region}:${Account}:${QueueName}');
});

test('known faults of the specification are corrected', () => {
  expect(resourceSchema('AWS::AutoScaling::AutoScalingGroup').properties.LaunchTemplate.replacement).toBe('maybe');
  expect(Object.keys(resourceSchema('AWS::CloudFormation::WaitCondition').attributes)).toEqual(['Data']);
  expect(resourceSchema('AWS::CDK::Metadata').properties).toHaveProperty('Analytics');
});

test.each([
  'AWS::EC2::Nothing',
  'aws::ec2::vpc',
  'Custom::Thing',
  'AWS::Serverless::Function',
  '../index',
  'constructor',
])('%s has no schema', (type) => expect(resourceSchema(type)).toBeUndefined());

test('every type is complete, and defines every structure that it names', () => {
  const broken = resourceTypeNames().filter((type) => {
    const schema = resourceSchema(type);
    const named = [...JSON.stringify(schema).matchAll(/"kind":"structure","name":"(\w+)"/g)];
    return !schema.primaryIdentifier || named.some(([, name]) => !schema.structures[name]);
  });
  expect(resourceTypeNames().length).toBeGreaterThan(1000);
  expect(broken).toEqual([]);
});
