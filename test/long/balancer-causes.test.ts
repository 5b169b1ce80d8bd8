import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { expect, onTestFinished, test, vi } from 'vitest';
import { classic } from '../aws/load-balancing/templates.ts';
import { oneInstance, serving } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';

test('why names the health check that a bootstrap is waiting to pass', async () => {
  const yard = await startStackyard('--time-scale', '100');
  onTestFinished(() => yard.dispose());
  const template = oneInstance(`${serving('hello', 8080)}sleep 3600 # then signal \${Handle}`, { ports: [8080] });
  Object.assign(template.Resources, {
    Handle: { Type: 'AWS::CloudFormation::WaitConditionHandle' },
    Ready: { Type: 'AWS::CloudFormation::WaitCondition', Properties: { Handle: { Ref: 'Handle' }, Timeout: '3600' } },
    Balancer: classic({
      Subnets: undefined,
      AvailabilityZones: { 'Fn::GetAZs': '' },
      Instances: [{ Ref: 'Box' }],
      HealthCheck: {
        Target: 'HTTP:8080/ready',
        Interval: '30',
        Timeout: '20',
        HealthyThreshold: '2',
        UnhealthyThreshold: '2',
      },
    }),
  });
  const cloudFormation = new CloudFormation(yard.settings());
  await cloudFormation.createStack({ StackName: 'stuck', TemplateBody: JSON.stringify(template) });
  const check = /The health check of Balancer, HTTP GET \/ready on port 8080, fails on Box \(i-\w+\): it answers 404/;
  const expectCause = async () => {
    const { diagnosis } = JSON.parse((await yard.cli(['why', 'stuck', '--json'])).stdout);
    expect(diagnosis).toContainEqual(
      expect.objectContaining({ resource: 'Box', message: expect.stringMatching(check) }),
    );
  };
  await vi.waitFor(expectCause, { timeout: 300_000, interval: 1000 });
});
