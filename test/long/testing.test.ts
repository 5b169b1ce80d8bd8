import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { connectRuntime } from '../../src/compute/docker/connect.ts';
import { testingYard, verdicts } from '../cli/testing/fixture.ts';

// Neither protection nor retention may keep a container alive.
const template = (script, keeping) => `
Parameters:
  Password: {Type: String, NoEcho: true, Default: hunter2-hunter2}
Resources:
  Server:
    Type: AWS::EC2::Instance
    ${keeping ? 'DeletionPolicy: Retain' : ''}
    CreationPolicy: {ResourceSignal: {Timeout: PT5M}}
    Properties:
      ImageId: ami-12345678
      DisableApiTermination: true
      SubnetId: subnet-0a
      SecurityGroupIds: [sg-0a]
      UserData:
        Fn::Base64: !Sub |
          #!/bin/bash -e
          echo "the password is \${Password}" | tee /srv/index.html
          ${script}
          cfn-signal --stack \${AWS::StackName} --resource Server --region \${AWS::Region}
Outputs:
  Site: {Value: !Sub "http://\${Server.PublicIp}:8080/"}
  Admin: {Value: !Sub "http://\${Server.PublicIp}:8081/"}
  Elsewhere: {Value: "http://127.0.0.1:1/"}
`;

let yard;
let vpcId;
beforeEach(() => {
  yard = testingYard();
  vpcId = `vpc-${crypto.randomUUID().slice(0, 8)}`;
  yard.write(
    'account.yaml',
    `vpcs: {${vpcId}: }
subnets: {subnet-0a: {vpc: ${vpcId}, public: true}}
securityGroups: {sg-0a: {vpc: ${vpcId}, ingress: [{port: 8080, from: 0.0.0.0/0}]}}
buckets: {artifacts: {public: true, objects: {note.txt: from the bucket}}}`,
  );
});
afterEach(() => yard.dispose());

async function containers() {
  const engine = await connectRuntime({ runFolder: join(yard.folder, 'run'), log: () => {} });
  const filters = { label: [`stackyard.vpc=${vpcId}`] };
  return engine.docker.listContainers({ all: true, filters }).finally(() => engine.close());
}

test('checks run against a guest in a given network, and only masked logs are left of it', async () => {
  const script = `curl -fsS -o /srv/note.txt https://artifacts.s3.amazonaws.com/note.txt
          systemd-run sh -c 'sleep 1; exec python3 -m http.server -d /srv 8080'`;
  yard.write('web.yaml', template(script, true));
  yard.write(
    'web.test.yaml',
    String.raw`
given: account.yaml
commands:
  - {instance: Server, run: 'echo out; echo err >&2; exit 3', status: 3, equals: "out\nerr"}
  - run: cat /srv/index.html; printf '\0\377]]>'; false; true
  - {run: sleep 60, timeout: 1}
  - {instance: Sever, run: 'true'}
http:
  - {output: Site, path: /note.txt, equals: from the bucket}
  - {output: Site, path: /absent, status: 404}
  - {output: Admin, closed: true}
  - {output: Site, contains: absent, timeout: 10}
  - {output: Site, closed: true}
  - {output: Admin}
  - {output: Elsewhere, closed: true}`,
  );
  const result = await yard.test('web.yaml');
  expect(verdicts(result.cases[0]).map((verdict) => verdict.at(-1))).toEqual([
    'passed',
    'passed',
    'The exit status should be 0, but is 1.',
    'It did not end in 1 s.',
    'The command failed: Sever is not an instance. The stack has Server.',
    'passed',
    'passed',
    'passed',
    'The body should contain "absent". It was tried for 10 s.',
    'It should be closed, but the internet is admitted to its port.',
    'It is closed: the internet is not admitted to its port.',
    'The output is not an http or https URL at a public address of the stack.',
  ]);
  expect((await yard.junit())[2][2]).toContain('the password is ****\n  \uFFFD]]>');
  const [, log] = Object.entries(yard.written()).find(([name]) => /Server-i-\w+\/cloud-init-output/.test(name));
  expect(log).toContain('the password is ****');
  expect(JSON.stringify([result, yard.written()])).not.toContain('hunter2');
  expect([await containers(), yard.caseHomes()]).toEqual([[], []]);
});

test('Ctrl-C, twice, in the middle of a boot leaves no container', async () => {
  yard.write('web.yaml', template('sleep 300', false));
  yard.write('web.test.yaml', 'given: account.yaml');
  const running = await yard.testUntil('running user data', 'web.yaml');
  expect(await containers()).toHaveLength(2);
  running.signal('SIGINT');
  await vi.waitFor(() => expect(running.printed()).toContain('Cleaning up'), { timeout: 30_000 });
  running.signal('SIGINT');
  expect(await running.ended).toEqual([130, null]);
  expect([await containers(), yard.caseHomes()]).toEqual([[], []]);
  expect(await yard.junit()).toEqual([['runs to its end', 'error', 'The run was interrupted by SIGINT.']]);
  expect(Object.keys(yard.written())).toContainEqual(expect.stringMatching(/Server-i-\w+\/console.log/));
});
