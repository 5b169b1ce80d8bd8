import { CreateChangeSetCommand, DescribeEventsCommand } from '@aws-sdk/client-cloudformation';
import { expect, test } from 'vitest';
import { broken, HANDLE, useStacks } from '../support/stacks.ts';

const aws = useStacks();

test("events carry their operation's id, by which the CDK leaves out earlier failures", async () => {
  const stack = aws.stack();
  await stack.create({ Resources: { HANDLE } });
  await stack.update({ Resources: { HANDLE, Broken: broken() } });
  await stack.update({ Resources: { Another: HANDLE } });
  await stack.delete();

  const events = await stack.rawEvents();
  expect(events.filter(({ OperationId }) => !OperationId)).toEqual([]);
  const openers = events.filter(({ OperationId }, index) => OperationId !== events[index - 1]?.OperationId);
  expect(openers.map(({ LogicalResourceId, ResourceStatus }) => [LogicalResourceId, ResourceStatus])).toEqual(
    ['CREATE', 'UPDATE', 'UPDATE_ROLLBACK', 'UPDATE', 'DELETE'].map((kind) => [stack.name, `${kind}_IN_PROGRESS`]),
  );
});

test("DescribeEvents picks out an operation's failures", async () => {
  const stack = aws.stack();
  await stack.create({ Resources: { HANDLE } });
  await stack.update({ Resources: { HANDLE, First: broken() } });
  await stack.update({ Resources: { HANDLE, Second: broken() } });
  const describe = async (input) =>
    (await stack.cfn.send(new DescribeEventsCommand({ StackName: stack.name, ...input }))).OperationEvents;

  const Filters = { FailedEvents: true };
  const failures = await describe({ Filters });
  expect(failures).toMatchObject([
    { LogicalResourceId: 'Second', EventType: 'PROVISIONING_ERROR', ResourceStatus: 'CREATE_FAILED' },
    { LogicalResourceId: 'First' },
  ]);
  const { OperationId } = failures[1];
  expect(await describe({ Filters, OperationId })).toEqual([failures[1]]);
  expect((await describe({ OperationId })).at(-1)).toMatchObject({ EventType: 'STACK_EVENT' });

  const ChangeSetName = 'unchanged';
  await expect(describe({ ChangeSetName })).rejects.toThrow('ChangeSet [unchanged] does not exist');
  await stack.cfn.send(new CreateChangeSetCommand({ StackName: stack.name, ChangeSetName, UsePreviousTemplate: true }));
  expect(await describe({ ChangeSetName, Filters })).toEqual([]);
});
