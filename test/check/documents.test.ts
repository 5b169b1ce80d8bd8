import { expect, test } from 'vitest';
import { planCreation } from '../../src/check/plan/creation.ts';
import { found, indented } from './support.ts';

const document = (script, { version = "'2.2'", action = 'aws:runShellScript' } = {}) => `Resources:
  Doc:
    Type: AWS::SSM::Document
    Properties:
      Content:
        schemaVersion: ${version}
        parameters: {colour: {type: String}}
        mainSteps:
          - name: paint
            action: ${action}
            inputs:
              runCommand:
                - '#!/bin/bash'
                - |
${indented(script, 18)}
`;
const association = (name, parameters) => `  Setup:
    Type: AWS::SSM::Association
    Properties:
      Name: ${name}
      Targets: [{Key: 'tag:Tier', Values: [web]}]
      WaitForSuccessTimeoutSeconds: 60
      Parameters: ${parameters}
`;
const RUN = association('!Ref Doc', '{colour: [red]}');
const BROKEN = 'echo {{ colour }}\nfi';

test.each([
  ['a sound document', document("echo {{ colour }}\ndocker ps --format '{{range .Ports}}{{end}}'") + RUN, []],
  ['a script that an association runs', document(BROKEN) + RUN, ['error shell-syntax: fi']],
  ['a script that may never run', document(BROKEN), ['warning shell-syntax: fi']],
  ['a variable outside Fn::Sub', document('echo ${AWS::Region}'), ['warning unsubstituted: ${AWS::Region}']],
  ['a misspelt parameter', document('echo {{ color }}'), ['warning document-parameter: {{ color }}']],
  [
    "a runbook's schema",
    document('date', { version: "'0.3'" }),
    [expect.stringMatching(/^error document-content: .*0\.3/)],
  ],
  ['an action that we lack', document('date', { action: 'aws:domainJoin' }), ['warning document-not-run: name: paint']],
  [
    'a parameter that is left out',
    document('date') + association('!Ref Doc', '{}'),
    [expect.stringMatching(/^error document-parameter/)],
  ],
  [
    'commands that are passed',
    `Resources:\n${association('AWS-RunShellScript', '{commands: [date, done]}')}`,
    ['error shell-syntax: done]}'],
  ],
  [
    "a parameter that AWS's document lacks",
    `Resources:\n${association('AWS-RunShellScript', '{command: [date]}')}`,
    [expect.stringMatching(/^error document-parameter: command/)],
  ],
  [
    "one of AWS's documents that we lack",
    `Resources:\n${association('AWS-RunPatchBaseline', '{}')}`,
    [expect.stringMatching(/^warning document-not-run/)],
  ],
])('%s', (_, template, findings) => {
  expect(found(template)).toEqual(findings);
});

test("a plan lists a document's commands, and the association's wait", () => {
  const texts = { '/t.yaml': document('dnf install -y nginx') + RUN };
  expect(planCreation({ name: 't', region: 'us-east-1', file: '/t.yaml', texts, parameters: {} }).waves).toMatchObject([
    [{ boot: [{ title: 'step paint', steps: [{ title: 'dnf install -y nginx', line: 15 }] }] }],
    [{ waitsFor: 'its document to succeed within 60 seconds' }],
  ]);
});
