import { describe, expect, test } from 'vitest';
import { broken, gate, HANDLE, parameter, refusal, useStacks } from '../../support/stacks.ts';

const aws = useStacks();
const MISSING_VALUE = 'Property validation failure: [The property {/Value} is required]';

describe('a stack that succeeds', () => {
  test('is created in the order of dependency and deleted in reverse', async () => {
    const stack = aws.stack();
    const Resources = { B: parameter({ Ref: 'A' }, 'order-b'), A: parameter('one', 'order-a') };
    expect(await stack.create({ Resources })).toBe('CREATE_COMPLETE');
    expect(await stack.events()).toEqual([
      'Stack CREATE_IN_PROGRESS: User Initiated',
      ...['A', 'B'].flatMap((id) => [
        `${id} CREATE_IN_PROGRESS`,
        `${id} CREATE_IN_PROGRESS: Resource creation Initiated`,
        `${id} CREATE_COMPLETE`,
      ]),
      'Stack CREATE_COMPLETE',
    ]);
    const events = await stack.rawEvents();
    expect(events.slice(1, 4).map((event) => event.PhysicalResourceId)).toEqual(['', 'order-a', 'order-a']);
    expect(events[3].EventId).toMatch(/^A-CREATE_COMPLETE-\d{4}-[\d-]+T[\d:.]+Z$/);
    expect(new Set(events.map(({ EventId }) => EventId)).size).toBe(events.length);
    expect(await aws.stored('order-b')).toBe('order-a');

    expect(await stack.delete()).toBe('DELETE_COMPLETE');
    expect(await stack.events()).toEqual([
      'Stack DELETE_IN_PROGRESS: User Initiated',
      ...['B', 'A'].flatMap((id) => [`${id} DELETE_IN_PROGRESS`, `${id} DELETE_COMPLETE`]),
      'Stack DELETE_COMPLETE',
    ]);
    expect(await aws.stored('order-a')).toBeUndefined();
  });

  test("is described with AWS's members, and once deleted by its id alone", async () => {
    const stack = aws.stack();
    await stack.create({ Resources: { HANDLE } });
    const always = {
      StackId: stack.id,
      StackName: stack.name,
      CreationTime: expect.any(Date),
      DisableRollback: false,
      DriftInformation: { StackDriftStatus: 'NOT_CHECKED' },
      NotificationARNs: [],
      RollbackConfiguration: {},
      Tags: [],
    };
    expect(await stack.describe()).toEqual({
      ...always,
      StackStatus: 'CREATE_COMPLETE',
      EnableTerminationProtection: false,
      LastOperations: [{ OperationType: 'CREATE_STACK', OperationId: (await stack.rawEvents())[0].OperationId }],
    });
    expect(await refusal(stack.create({ Resources: { HANDLE } }))).toBe(
      `AlreadyExistsException: Stack [${stack.name}] already exists`,
    );
    await stack.delete();
    expect(await stack.describe()).toEqual({
      ...always,
      StackStatus: 'DELETE_COMPLETE',
      DeletionTime: expect.any(Date),
      LastOperations: [{ OperationType: 'DELETE_STACK', OperationId: (await stack.rawEvents()).at(-1).OperationId }],
    });
    const { StackSummaries } = await aws.cfn.listStacks({ StackStatusFilter: ['DELETE_COMPLETE'] });
    expect(StackSummaries[0].StackId).toBe(stack.id);
    expect(await aws.stack(stack.name).create({ Resources: { HANDLE } })).toBe('CREATE_COMPLETE');
  });
});

describe('a create that fails', () => {
  const template = (name) => ({ Resources: { Good: parameter('v', name), ...gate(), Bad: broken('Good', 'Handle') } });
  const failed = 'The following resource(s) failed to create: [Wait, Bad]. ';

  test('cancels what is in flight and rolls back', async () => {
    const stack = aws.stack();
    expect(await stack.create(template('rolled'))).toBe('ROLLBACK_COMPLETE');
    expect((await stack.events()).filter((event) => /FAILED|ROLLBACK/.test(event))).toEqual([
      `Bad CREATE_FAILED: ${MISSING_VALUE}`,
      'Wait CREATE_FAILED: Resource creation cancelled',
      `Stack ROLLBACK_IN_PROGRESS: ${failed}Rollback requested by user.`,
      'Stack ROLLBACK_COMPLETE',
    ]);
    expect((await stack.describe()).DeletionTime).toBeInstanceOf(Date);
    expect(await aws.stored('rolled')).toBeUndefined();
    expect(await refusal(stack.update(template('rolled')))).toBe(
      `ValidationError: Stack:${stack.id} is in ROLLBACK_COMPLETE state and can not be updated.`,
    );
  });

  test('is deleted under OnFailure DELETE', async () => {
    const stack = aws.stack();
    expect(await stack.create(template('gone'), { OnFailure: 'DELETE' })).toBe('DELETE_COMPLETE');
    expect(await stack.events()).toContain(`Stack DELETE_IN_PROGRESS: ${failed}Delete requested by user.`);
  });

  test('stays under OnFailure DO_NOTHING, and cannot be retried', async () => {
    const stack = aws.stack();
    expect(await stack.create(template('left'), { OnFailure: 'DO_NOTHING' })).toBe('CREATE_FAILED');
    expect((await stack.describe()).StackStatusReason).toBe(failed);
    expect(await aws.stored('left')).toBe('v');
    expect(await refusal(stack.update(template('left'), { DisableRollback: true }))).toContain(
      '[on-failure: DO_NOTHING]',
    );
  });

  test('can be retried or rolled back under DisableRollback', async () => {
    const [retried, dropped] = [aws.stack(), aws.stack()];
    await retried.create(template('retried'), { DisableRollback: true });
    const fixed = { Resources: { Good: parameter('v', 'retried'), Bad: parameter('v') } };
    expect(await refusal(retried.update(fixed))).toContain('non-terminal [CREATE_FAILED] state');
    expect(await retried.update(fixed, { DisableRollback: true })).toBe('UPDATE_COMPLETE');
    expect((await retried.events()).filter((event) => event.startsWith('Good'))).toEqual([]);

    await dropped.create(template('dropped'), { DisableRollback: true });
    expect(await dropped.call('rollbackStack').then(dropped.settled)).toBe('ROLLBACK_COMPLETE');
    expect(await aws.stored('dropped')).toBeUndefined();
  });
});

describe('deleting', () => {
  test.each([
    ['Retain', 'delete', 'v'],
    ['Retain', 'rollback', 'v'],
    ['RetainExceptOnCreate', 'delete', 'v'],
    ['RetainExceptOnCreate', 'rollback', undefined],
  ])('honours DeletionPolicy %s in a %s', async (DeletionPolicy, how, left) => {
    const stack = aws.stack();
    const Kept = parameter('v', stack.name, { DeletionPolicy });
    await stack.create({ Resources: { Kept, ...(how === 'rollback' && { Bad: broken('Kept') }) } });
    if (how === 'delete') await stack.delete();
    expect(await stack.events()).toContain(left ? 'Kept DELETE_SKIPPED' : 'Kept DELETE_COMPLETE');
    expect(await aws.stored(stack.name)).toBe(left);
  });

  test.each([{ RetainResources: ['Bucket'] }, { DeletionMode: 'FORCE_DELETE_STACK' }])(
    'gets past a failure with %j',
    async (way) => {
      const stack = aws.stack();
      await stack.create({
        Resources: { Under: parameter('v', stack.name), Bucket: { Type: 'AWS::S3::Bucket', DependsOn: 'Under' } },
      });
      await aws.s3.putObject({ Bucket: await stack.physicalId('Bucket'), Key: 'k', Body: 'x' });
      expect(await refusal(stack.delete(way))).toContain('only when the stack is in the DELETE_FAILED state');
      expect(await stack.delete()).toBe('DELETE_FAILED');
      expect((await stack.describe()).StackStatusReason).toBe('The following resource(s) failed to delete: [Bucket]. ');
      expect(await aws.stored(stack.name)).toBe('v');
      expect(await stack.delete(way)).toBe('DELETE_COMPLETE');
      expect(await stack.events()).toContain('Bucket DELETE_SKIPPED');
    },
  );

  test('interrupts a create', async () => {
    const stack = aws.stack();
    await stack.beginCreate({ Resources: gate() });
    await stack.physicalId('Wait');
    expect(await stack.delete()).toBe('DELETE_COMPLETE');
    expect(await stack.events()).toContain('Wait CREATE_FAILED: Resource creation cancelled');
  });

  test('is refused under termination protection', async () => {
    const stack = aws.stack();
    await stack.create({ Resources: { HANDLE } }, { EnableTerminationProtection: true });
    expect(await refusal(stack.delete())).toBe(
      `ValidationError: Stack [${stack.name}] cannot be deleted while TerminationProtection is enabled`,
    );
    await stack.call('updateTerminationProtection', { EnableTerminationProtection: false });
    expect(await stack.delete()).toBe('DELETE_COMPLETE');
  });
});
