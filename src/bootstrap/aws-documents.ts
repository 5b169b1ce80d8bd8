import type { Json, JsonObject } from '../lib/json.ts';
import { didYouMean } from '../template/suggest.ts';
import { own } from '../template/values.ts';
import { RUN_SHELL_SCRIPT } from './documents.ts';

// These are AWS's own documents that run here, with AWS's parameters and step names, and only their steps for Linux.

const text = (value: string, ...others: string[]): JsonObject => ({
  type: 'String',
  default: value,
  ...(others.length > 0 && { allowedValues: [value, ...others] }),
});

const document = (parameters: JsonObject, ...steps: [name: string, action: string, inputs: Json][]): JsonObject => ({
  schemaVersion: '2.2',
  parameters,
  mainSteps: steps.map(([name, action, inputs]) => ({ name, action, inputs })),
});

const SHELL_PARAMETERS = { workingDirectory: text(''), executionTimeout: text('3600') };
const SHELL_INPUTS = { workingDirectory: '{{ workingDirectory }}', timeoutSeconds: '{{ executionTimeout }}' };
const SOURCE_PARAMETERS = { sourceType: { type: 'String' }, sourceInfo: { type: 'StringMap', default: {} } };
const SOURCE_INPUTS = { sourceType: '{{ sourceType }}', sourceInfo: '{{ sourceInfo }}' };

const MANAGE_AGENT = `#!/bin/sh
ctl=/opt/aws/amazon-cloudwatch-agent/bin/amazon-cloudwatch-agent-ctl
if [ ! -x $ctl ]; then
  echo 'CloudWatch Agent not installed.  Please install it using the AWS-ConfigureAWSPackage SSM Document.' >&2
  exit 1
fi
case "$SSM_action" in
configure) action=fetch-config ;;
*append*) action=append-config ;;
*remove*) action=remove-config ;;
*) exec $ctl -a "$SSM_action" -m "$SSM_mode" ;;
esac
source=$SSM_optionalConfigurationSource
if [ "$source" = ssm ]; then source=ssm:$SSM_optionalConfigurationLocation; fi
if [ "$SSM_optionalRestart" = yes ]; then restart=-s; fi
exec $ctl -a $action -m "$SSM_mode" -c "$source" $restart`;

const inEnvironment = (parameters: Record<string, JsonObject>): JsonObject =>
  Object.fromEntries(
    Object.entries(parameters).map(([name, each]) => [name, { ...each, interpolationType: 'ENV_VAR' }]),
  );

const DOCUMENTS: Record<string, JsonObject> = {
  'AWS-RunShellScript': {
    schemaVersion: '1.2',
    parameters: { commands: { type: 'StringList' }, ...SHELL_PARAMETERS },
    runtimeConfig: { [RUN_SHELL_SCRIPT]: { properties: [{ runCommand: '{{ commands }}', ...SHELL_INPUTS }] } },
  },
  'AWS-RunRemoteScript': document(
    { ...SOURCE_PARAMETERS, commandLine: text(''), ...SHELL_PARAMETERS },
    ['downloadContent', 'aws:downloadContent', SOURCE_INPUTS],
    // A downloaded script is found by its bare name.
    ['runShellScript', RUN_SHELL_SCRIPT, { runCommand: ['PATH=$PATH:$PWD', '{{ commandLine }}'], ...SHELL_INPUTS }],
  ),
  'AWS-ConfigureAWSPackage': document(
    {
      action: { type: 'String', allowedValues: ['Install', 'Uninstall'] },
      installationType: text('Uninstall and reinstall', 'In-place update'),
      name: { type: 'String' },
      version: text(''),
      additionalArguments: { type: 'StringMap', default: {} },
    },
    ['configurePackage', 'aws:configurePackage', { name: '{{ name }}', action: '{{ action }}' }],
  ),
  'AmazonCloudWatch-ManageAgent': document(
    inEnvironment({
      action: text('configure', 'configure (append)', 'configure (remove)', 'start', 'status', 'stop'),
      mode: text('ec2', 'onPremise', 'auto'),
      optionalConfigurationSource: text('ssm', 'default', 'all'),
      optionalConfigurationLocation: text(''),
      optionalRestart: text('yes', 'no'),
    }),
    ['ControlCloudWatchAgentLinux', RUN_SHELL_SCRIPT, { runCommand: [MANAGE_AGENT] }],
  ),
  'AWS-UpdateSSMAgent': {
    schemaVersion: '1.2',
    parameters: { version: text(''), allowDowngrade: text('false', 'true') },
    runtimeConfig: { 'aws:updateSsmAgent': { properties: [{}] } },
  },
};

export function findAwsDocument(name: string): JsonObject | undefined {
  return own(DOCUMENTS, name);
}

/** Offers one of the documents above for a name that is nearly its own. AWS has none that is so close to another. */
export function slipForAwsDocument(name: string): string {
  return didYouMean(name, Object.keys(DOCUMENTS));
}

/** Whether a document sets an instance up with the user's own code, unlike those that patch or inspect it. */
export function isForSetup(name: string): boolean {
  return !isAwsDocumentName(name) || /Ansible|Chef|Salt|Docker|Package|RunDocument|RemoteScript/.test(name);
}

/** AWS keeps these prefixes for its own documents. */
export function isAwsDocumentName(name: string): boolean {
  return /^(aws|amazon|amzn)/i.test(name);
}
