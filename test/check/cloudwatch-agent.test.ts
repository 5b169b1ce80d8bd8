import { expect, test } from 'vitest';
import { findingsIn, INIT, instance, SIGNAL } from './support.ts';

const fetch = (location) =>
  `/opt/aws/amazon-cloudwatch-agent/bin/amazon-cloudwatch-agent-ctl -a fetch-config -s -c ${location}`;
const files = (...collect_list) => ({ logs: { logs_collected: { files: { collect_list } } } });
const measuring = (mem) => ({ metrics: { metrics_collected: { mem } } });
const findings = (parts) => findingsIn(instance(parts)).filter(({ rule }) => rule === 'cloudwatch-agent');

function written(configuration, ...between) {
  const text = typeof configuration === 'string' ? configuration : JSON.stringify(configuration, null, 1);
  const script = ['#!/bin/bash -e', "cat >/etc/cw.json <<'END'", text, 'END', ...between, fetch('file:/etc/cw.json')];
  return findings({ script: [...script, SIGNAL] });
}

test.each([
  [files({ file_path: '/a', log_group: 'g' }), 'Additional property log_group is not allowed', '"g"'],
  [files({ log_group_name: 'g' }), 'file_path is required', '{'],
  [files({ file_path: '/a', retention_in_days: 10 }), 'must be one of the following: -1, 1, 3', '10'],
  [files({ file_path: '/a', log_group_name: '' }), 'String length must be greater than or equal to 1', '""'],
  [
    files(...[1, 7].map((days) => ({ file_path: `/${days}`, log_group_name: 'g', retention_in_days: days }))),
    'Different retention',
    '{',
  ],
  [{ agent: { metrics_collection_interval: '60' } }, 'Expected: integer, given: string', '"60"'],
  [measuring({ measurement: ['used', 'mem_percent'] }), 'measurement name mem_percent is invalid', '"mem_percent"'],
  [measuring({}), 'measurement is required', '{}'],
])('%j is refused', (configuration, message, at) => {
  expect(written(configuration)).toMatchObject([{ severity: 'error', message: expect.stringContaining(message), at }]);
});

test('text that is not JSON is a warning, since the agent accepts it', () => {
  expect(written('{"agent": {},}')).toMatchObject([{ severity: 'warning', at: '}' }]);
});

test('what is right, not known yet, or edited before its use is left alone', () => {
  expect(written({ ...measuring({ measurement: [{ name: 'mem_used_percent' }] }), comment: 'free' })).toEqual([]);
  expect(written(files({ file_path: '/a', timezone: '${AWS::StackName}' }))).toEqual([]);
  expect(written('{"agent": {"debug": ${AWS::StackName}}}')).toEqual([]);
  expect(written(files({ file_path: '/a', timezone: 'ZONE' }), 'sed -i s/ZONE/UTC/ /etc/cw.json')).toEqual([]);
});

test("Init's files, echo and the template's parameters are read, and a bare path is refused", () => {
  const wrong = `'{"logs": {}}'`;
  const refusal = [{ message: 'The CloudWatch agent refuses logs: logs_collected is required.' }];
  const script = (...lines) => ['#!/bin/bash -e', ...lines, SIGNAL];
  const init = `config: {files: {/etc/cw.json: {content: ${wrong}}}}`;
  const more = `Settings: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: ${wrong}}}`;
  expect(findings({ init, script: script(INIT, fetch('file:/etc/cw.json')) })).toMatchObject(refusal);
  expect(findings({ script: script(`echo ${wrong} >/cw.json`, fetch('file:/cw.json')) })).toMatchObject(refusal);
  expect(findings({ more, script: script(fetch('ssm:${Settings}')) })).toMatchObject(refusal);
  expect(findings({ script: script(fetch('/cw.json')) })[0].message).toContain('Write file:/cw.json');
});
