import { describe, expect, test } from 'vitest';
import { gate, refusal, until, useStacks } from '../../support/stacks.ts';

const aws = useStacks();

describe('a wait condition', () => {
  test('counts distinct ids, and gives their data', async () => {
    const stack = aws.stack();
    const Outputs = { Data: { Value: { 'Fn::GetAtt': 'Wait.Data' } }, Ref: { Value: { Ref: 'Wait' } } };
    await stack.beginCreate({ Resources: gate({ Count: 2 }), Outputs });
    expect(await stack.signal({ Data: 'first' })).toBe(200);
    await stack.signal({ Data: 'repeated' });
    expect((await stack.describe()).StackStatus).toBe('CREATE_IN_PROGRESS');
    await stack.signal({ UniqueId: '__proto__', Data: 'second' });
    expect(await stack.settled()).toBe('CREATE_COMPLETE');
    expect(await stack.outputs()).toEqual({ Data: '{"one":"first","__proto__":"second"}', Ref: `${stack.id}/Handle` });

    expect(await stack.update({ Resources: gate({ Count: 1 }), Outputs })).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await stack.events()).toContain(
      'Wait UPDATE_FAILED: Update to resource type AWS::CloudFormation::WaitCondition is not supported.',
    );
  });

  test.each([
    [{ Status: 'FAILURE', Reason: 'no disk' }, "WaitCondition received failed message: 'no disk' for uniqueId: one"],
    ['done', 'Unparsable WaitCondition data'],
  ])('fails on %j', async (signal, reason) => {
    const stack = aws.stack();
    await stack.beginCreate({ Resources: gate() });
    await stack.signal(signal);
    expect(await stack.settled()).toBe('ROLLBACK_COMPLETE');
    expect(await stack.events()).toContain(`Wait CREATE_FAILED: ${reason}`);
  });

  test("takes nothing without its handle's signature, nor through SignalResource to the handle", async () => {
    const stack = aws.stack();
    await stack.beginCreate({ Resources: gate() });
    const { hostname, pathname, searchParams } = new URL(await stack.physicalId('Handle'));
    expect(hostname).toBe('cloudformation-waitcondition-us-east-1.s3.amazonaws.com');
    expect([decodeURIComponent(pathname), searchParams.get('X-Amz-Expires')]).toEqual([`/${stack.id}/Handle`, '86399']);
    expect((await fetch(aws.yard.env.AWS_ENDPOINT_URL + pathname, { method: 'PUT', body: '{}' })).status).toBe(403);
    expect(
      await refusal(stack.call('signalResource', { LogicalResourceId: 'Handle', UniqueId: 'a', Status: 'SUCCESS' })),
    ).toBe(
      'ValidationError: Resource Handle is of type AWS_CLOUDFORMATION_WAIT_CONDITION_HANDLE_V3 and cannot be signaled',
    );
    expect((await stack.describe()).StackStatus).toBe('CREATE_IN_PROGRESS');
  });
});

const instance = (script, more = {}) => ({
  Type: 'AWS::EC2::Instance',
  CreationPolicy: { ResourceSignal: { Timeout: 'PT10M' } },
  Properties: { ImageId: 'ami-12345678', UserData: { 'Fn::Base64': { 'Fn::Sub': script } }, ...more },
});
const send = (stack, UniqueId, Status = 'SUCCESS') =>
  stack.call('signalResource', { LogicalResourceId: 'Box', UniqueId, Status });

describe('a CreationPolicy', () => {
  test("counts the instance's own id, and refuses a late signal", async () => {
    const stack = aws.stack();
    await stack.beginCreate({ Resources: { Box: instance('true') } });
    const id = await stack.physicalId('Box');
    await send(stack, 'someone-else');
    expect((await stack.resource('Box')).ResourceStatus).toBe('CREATE_IN_PROGRESS');
    await send(stack, id);
    expect(await stack.settled()).toBe('CREATE_COMPLETE');
    expect(await stack.events()).toContain(
      `Box CREATE_IN_PROGRESS: Received SUCCESS signal with UniqueId ${String(id)}`,
    );
    expect(await refusal(send(stack, id))).toBe(
      `ValidationError: Stack ${stack.id} is in CREATE_COMPLETE state and cannot be signaled`,
    );
  });

  test('fails on a failure signal', async () => {
    const stack = aws.stack();
    await stack.beginCreate({ Resources: { Box: instance('true') } });
    const id = await stack.physicalId('Box');
    await send(stack, id, 'FAILURE');
    expect(await stack.settled()).toBe('ROLLBACK_COMPLETE');
    expect(await stack.events()).toContain(`Box CREATE_FAILED: Received FAILURE signal with UniqueId ${String(id)}`);
  });
});

describe('when nothing boots', () => {
  test("a download that is given the stack's name is taken to signal its instance and a wait condition", async () => {
    const Box = instance('#!/bin/sh\ncurl -o /opt/setup https://example.com/setup\nsh /opt/setup ${AWS::StackName}');
    const Ready = { Type: 'AWS::CloudFormation::WaitCondition', CreationPolicy: Box.CreationPolicy };
    expect(await aws.stack().create({ Resources: { Box, Ready } })).toBe('CREATE_COMPLETE');
  });

  test("the signals in an instance's user data are assumed, and not for a successor that lacks them", async () => {
    const stack = aws.stack();
    const script = "#!/bin/sh\nSEND=cfn-signal\n$SEND --stack ${AWS::StackName} --resource Box\ncfn-signal '${Handle}'";
    expect(await stack.create({ Resources: { Box: instance(script), ...gate() } })).toBe('CREATE_COMPLETE');
    const first = await stack.physicalId('Box');
    await stack.beginUpdate({ Resources: { Box: instance('true', { ImageId: 'ami-87654321' }), ...gate() } });
    await until(async () => expect(await stack.physicalId('Box')).not.toBe(first));
    await send(stack, await stack.physicalId('Box'), 'FAILURE');
    expect(await stack.settled()).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(await stack.physicalId('Box')).toBe(first);
  });
});
