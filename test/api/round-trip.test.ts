import * as cloudformation from '@aws-sdk/client-cloudformation';
import * as ec2 from '@aws-sdk/client-ec2';
import * as secrets from '@aws-sdk/client-secrets-manager';
import * as sns from '@aws-sdk/client-sns';
import * as sqs from '@aws-sdk/client-sqs';
import { NormalizedSchema } from '@smithy/core/schema';
import { expect, onTestFinished, test } from 'vitest';
import { action, defineApi } from '../../src/api/service-api.ts';
import { startGateway } from '../support/gateway.ts';

const OPERATION = 9;
let counter = 0;

/** A value with every member set, and no two alike. Recursive shapes are cut short. */
function generate(schema, ancestors = []) {
  const n = ++counter;
  if (schema.isUnitSchema()) return {};
  if (schema.isStructSchema()) {
    const within = [...ancestors, schema.getName()];
    const members = [...schema.structIterator()].filter(([, member]) => !within.includes(innermost(member).getName()));
    const chosen = schema.isUnionSchema() ? members.slice(0, 1) : members;
    return Object.fromEntries(chosen.map(([name, member]) => [name, generate(member, within)]));
  }
  const item = () => generate(schema.getValueSchema(), ancestors);
  if (schema.isListSchema()) return [item(), item()];
  if (schema.isMapSchema()) return { [`key.${n}`]: item(), 'é &': item() };
  if (schema.isBooleanSchema()) return n % 2 === 0;
  if (schema.isNumericSchema()) return n;
  if (schema.isTimestampSchema()) return new Date(1_700_000_000_000 + n * 1000);
  if (schema.isBlobSchema()) return new Uint8Array([0, 255, n % 256]);
  return `<${n}> & "é" + 100% = a\r\nb 🙂`;
}

function innermost(schema) {
  return schema.isListSchema() || schema.isMapSchema() ? innermost(schema.getValueSchema()) : schema;
}

const comparable = (value) =>
  JSON.parse(
    JSON.stringify(value, function (key, each) {
      return this[key] instanceof Uint8Array ? [...this[key]] : each;
    }),
  );

test.each([
  ['cloudformation', 'query', cloudformation, cloudformation.CloudFormationClient, /Stack|ChangeSet|Template/],
  ['sns', 'query', sns, sns.SNSClient, /Topic|Publish|Subscri/],
  ['ec2', 'ec2-query', ec2, ec2.EC2Client, /^[A-Z][a-z]+(Instances|KeyPairs?|SecurityGroups?|Tags|Vpcs?|Subnets?)$/],
  ['sqs', 'json-1.0', sqs, sqs.SQSClient, /./],
  ['secretsmanager', 'json-1.1', secrets, secrets.SecretsManagerClient, /./],
])(
  'every member of %s operations survives the trip through its client',
  async (name, protocol, sdk, Client, chosen) => {
    const operations = Object.entries(sdk)
      .filter(([key, schema]) => key.endsWith('$') && schema[0] === OPERATION && chosen.test(schema[2]))
      .map(([, schema]) => schema);
    expect(operations.length).toBeGreaterThan(10);
    let received;
    let output;
    const handle = (input) => {
      received = input;
      return output;
    };
    const gateway = await startGateway(
      defineApi({ name, protocol, version: '1', actions: operations.map((schema) => action(schema, handle)) }),
    );
    onTestFinished(gateway.dispose);
    const client = new Client(gateway.settings({ md5: false, useQueueUrlAsEndpoint: false }));

    for (const [, , operation, , inputSchema, outputSchema] of operations) {
      const input = generate(NormalizedSchema.of(inputSchema));
      output = generate(NormalizedSchema.of(outputSchema));
      const { $metadata, ...answer } = await client.send(new sdk[`${operation}Command`](input));
      expect(comparable(received), operation).toEqual(comparable(input));
      expect(comparable(answer), operation).toEqual(comparable(output));
      expect($metadata.requestId).toMatch(/^[0-9a-f-]{36}$/);
    }
  },
);
