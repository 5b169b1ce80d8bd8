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
