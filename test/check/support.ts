import { checkTemplate, merged } from '../../src/check/check.ts';
import type { Texts } from '../../src/check/nested.ts';
import type { Inputs } from '../../src/check/unknowns.ts';

export const HERE = '--stack ${AWS::StackName} --resource Web --region ${AWS::Region}';
export const INIT = `/opt/aws/bin/cfn-init -v ${HERE}`;
export const SIGNAL = `/opt/aws/bin/cfn-signal -e $? ${HERE}`;

/** Strips the indentation of a text's first line from all its lines, and gives them `depth` spaces. */
export function indented(text, depth = 0) {
  const lines = text.replace(/^\n/, '').trimEnd();
  return lines.replace(new RegExp(`^ {0,${lines.search(/\S/)}}`, 'gm'), ' '.repeat(depth));
}

/** An instance named Web that waits for a signal. Each part is YAML, or lines of user data. */
export function instance({
  init = '',
  script = ['#!/bin/bash', init && INIT, SIGNAL],
  waits = true,
  top = '',
  more = '',
}) {
  return [
    top && indented(top),
    'Resources:\n  Web:\n    Type: AWS::EC2::Instance',
    waits && '    CreationPolicy:\n      ResourceSignal: {Timeout: PT5M}',
    init && `    Metadata:\n      AWS::CloudFormation::Init:\n${indented(init, 8)}`,
    '    Properties:\n      ImageId: ami-12345678\n      UserData:\n        Fn::Base64: !Sub |',
    script.join('\n').replace(/^/gm, ' '.repeat(10)),
    more && indented(more, 2),
  ]
    .filter(Boolean)
    .join('\n')
    .concat('\n');
}

export function findingsIn(template, { files = {}, ...inputs }: Partial<Inputs & { files: Texts }> = {}) {
  const text = typeof template === 'string' ? template : JSON.stringify(template, null, 2);
  const texts = { '/t/main.yaml': text, ...files };
  return merged(checkTemplate('/t/main.yaml', texts, { parameters: {}, ...inputs })).map((finding) => ({
    ...finding,
    at: texts[finding.file].split(/\r?\n/)[finding.line - 1].slice(finding.column - 1),
  }));
}

/** Each finding as `severity rule: the rest of its line`. */
export function found(template, options?) {
  return findingsIn(template, options).map(({ severity, rule, at }) => `${severity} ${rule}: ${at}`);
}
