import { strToU8, zipSync } from 'fflate';

/** Makes a zip file. A file is its text, or its text with a Unix mode. */
export function zipOf(files) {
  const entries = Object.entries(files).map(([name, file]) => {
    const [text, mode = 0o100644] = [file].flat();
    return [name, [strToU8(text), { os: 3, attrs: mode << 16 }]];
  });
  return zipSync(Object.fromEntries(entries));
}

export const trusting = (service) => ({
  Statement: [{ Effect: 'Allow', Principal: { Service: `${service}.amazonaws.com` }, Action: 'sts:AssumeRole' }],
});

/** A role for functions, as a template's resource. */
export function functionRole(actions = [], managed = ['AWSLambdaBasicExecutionRole']) {
  const PolicyDocument = { Statement: [{ Effect: 'Allow', Action: actions, Resource: '*' }] };
  return {
    Type: 'AWS::IAM::Role',
    Properties: {
      AssumeRolePolicyDocument: trusting('lambda'),
      ManagedPolicyArns: managed.map((name) => `arn:aws:iam::aws:policy/service-role/${name}`),
      Policies: actions.length > 0 ? [{ PolicyName: 'own', PolicyDocument }] : [],
    },
  };
}

/** A function with inline code and the role `Role`, as a template's resource. */
export function inlineFunction(Runtime, ZipFile, properties = {}) {
  const Role = { 'Fn::GetAtt': ['Role', 'Arn'] };
  return {
    Type: 'AWS::Lambda::Function',
    Properties: { Runtime, Handler: 'index.handler', Role, Timeout: 60, Code: { ZipFile }, ...properties },
  };
}
