import { randomUUID } from 'node:crypto';
import { CloudFormation, paginateDescribeStackEvents } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect } from 'vitest';
import { startStackyard, until } from './stackyard.ts';

export { until };

export const HANDLE = { Type: 'AWS::CloudFormation::WaitConditionHandle' };

export const parameter = (Value, Name, more = {}) => ({
  Type: 'AWS::SSM::Parameter',
  Properties: { Type: 'String', Value, Name },
  ...more,
});

/** A resource whose creation fails. */
export const broken = (...DependsOn) => ({ Type: 'AWS::SSM::Parameter', Properties: { Type: 'String' }, DependsOn });

/** A handle and a condition `Wait`, which holds the stack until it is signalled. */
export const gate = (properties = {}, more = {}) => ({
  Handle: HANDLE,
  Wait: {
    Type: 'AWS::CloudFormation::WaitCondition',
    Properties: { Handle: { Ref: 'Handle' }, Timeout: 600, ...properties },
    ...more,
  },
});

export const values = (given) =>
  Object.entries(given).map(([ParameterKey, ParameterValue]) => ({ ParameterKey, ParameterValue }));

/** What a refused call says, as `<code>: <message>`. */
export const refusal = (call) =>
  call.then(
    () => 'accepted',
    ({ name, message }) => `${name}: ${message}`,
  );

/** One stack, driven through the SDK. Requests that start an operation wait for its end, unless they say `begin`. */
export class TestStack {
  constructor(aws, name = `s${randomUUID().slice(0, 8)}`) {
    Object.assign(this, { aws, name, cfn: aws.cfn });
  }

  /** For a request: its id once it has one. */
  get address() {
    return { StackName: this.id ?? this.name };
  }

  async beginCreate(template, options = {}) {
    const request = { StackName: this.name, TemplateBody: JSON.stringify(template), ...options };
    this.id = (await this.cfn.createStack(request)).StackId;
  }

  beginUpdate(template, options = {}) {
    return this.cfn.updateStack({ ...this.address, TemplateBody: template && JSON.stringify(template), ...options });
  }

  create = (...request) => this.beginCreate(...request).then(this.settled);
  update = (...request) => this.beginUpdate(...request).then(this.settled);
  delete = (options) => this.call('deleteStack', options).then(this.settled);
  call = (action, input = {}) => this.cfn[action]({ ...this.address, ...input });
  describe = async () => (await this.call('describeStacks')).Stacks[0];

  /** Makes a change set. Its `execute` waits for the operation's end. */
  async propose(template, options = {}) {
    const request = { ChangeSetName: `c${randomUUID()}`, TemplateBody: JSON.stringify(template), ...options };
    const { Id: id, StackId } = await this.call('createChangeSet', request);
    this.id = StackId;
    const call = (action, input) => this.cfn[action]({ ChangeSetName: id, ...input });
    return {
      id,
      call,
      describe: (input) => call('describeChangeSet', input),
      execute: () => call('executeChangeSet').then(this.settled),
    };
  }

  /** Gives the status. */
  settled = () =>
    until(async () => {
      const { StackStatus } = await this.describe();
      expect(StackStatus).not.toMatch(/_IN_PROGRESS$/);
      return StackStatus;
    });

  resource = async (LogicalResourceId) =>
    (await this.call('describeStackResource', { LogicalResourceId })).StackResourceDetail;

  /** Waits until it has one. */
  physicalId = (logicalId) =>
    until(async () => {
      const { PhysicalResourceId } = await this.resource(logicalId);
      expect(PhysicalResourceId).toBeTruthy();
      return String(PhysicalResourceId);
    });

  async child(logicalId) {
    const id = await this.physicalId(logicalId);
    return Object.assign(new TestStack(this.aws, id.split('/')[1]), { id });
  }

  async outputs() {
    const { Outputs = [] } = await this.describe();
    return Object.fromEntries(Outputs.map(({ OutputKey, OutputValue }) => [OutputKey, OutputValue]));
  }

  /** Oldest first. */
  async rawEvents() {
    const events = [];
    for await (const page of paginateDescribeStackEvents({ client: this.cfn }, this.address))
      events.push(...page.StackEvents);
    return events.reverse();
  }

  /** Those of the last operation, as `<logical id> <status>[: <reason>]`. The stack's own are named `Stack`. */
  async events() {
    const lines = (await this.rawEvents()).map(
      ({ LogicalResourceId: id, ResourceStatus, ResourceStatusReason: reason }) =>
        `${id === this.name ? 'Stack' : id} ${ResourceStatus}${reason ? `: ${reason}` : ''}`,
    );
    return lines.slice(lines.findLastIndex((line) => line.endsWith(': User Initiated')));
  }

  /** Puts a signal to `Handle` from the host, and gives the HTTP status. */
  async signal(signal = {}) {
    const { pathname, search } = new URL(await this.physicalId('Handle'));
    const body =
      typeof signal === 'string' ? signal : JSON.stringify({ Status: 'SUCCESS', UniqueId: 'one', ...signal });
    return (await fetch(this.aws.yard.env.AWS_ENDPOINT_URL + pathname + search, { method: 'PUT', body })).status;
  }
}

/** A server for the tests of one file, and clients of it. */
export function useStacks(flags = ['--no-boot']) {
  const aws = {
    stack: (name) => new TestStack(aws, name),

    async created(template, options) {
      const stack = aws.stack();
      expect(await stack.create(template, options), String(await stack.events())).toBe('CREATE_COMPLETE');
      return stack;
    },

    /** Puts a template in S3, and gives its URL. */
    async upload(template, Key = randomUUID()) {
      await aws.s3.putObject({ Bucket: 'templates', Key, Body: JSON.stringify(template) });
      return `https://templates.s3.amazonaws.com/${Key}`;
    },

    nested: async (template, Parameters, more = {}) => ({
      Type: 'AWS::CloudFormation::Stack',
      Properties: { TemplateURL: await aws.upload(template), Parameters },
      ...more,
    }),

    /** An SSM parameter's value, if it exists. */
    stored: async (name) => (await aws.ssm.getParameters({ Names: [name] })).Parameters[0]?.Value,
  };
  beforeAll(async () => {
    aws.yard = await startStackyard(...flags);
    aws.cfn = new CloudFormation(aws.yard.settings());
    aws.ssm = new SSM(aws.yard.settings());
    aws.s3 = new S3(aws.yard.settings({ forcePathStyle: true }));
    await aws.s3.createBucket({ Bucket: 'templates' });
  });
  afterAll(() => aws.yard.dispose());
  return aws;
}
