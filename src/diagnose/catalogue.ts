// The causes that a diagnosis can name, as the manual lists them. A refused template has its `check` rule instead.

export interface CauseEntry {
  meaning: string;
  /** The failure is, or may be, Stackyard's own, so it says nothing of what AWS would do. */
  ours?: true;
}

export const BOOTSTRAP_CAUSES = {
  'user-data-failed': { meaning: 'A command of the user data failed, or the script signalled a failure.' },
  'package-failed': { meaning: 'cfn-init could not install a package.' },
  'download-failed': { meaning: 'cfn-init could not fetch or unpack a source.' },
  'file-failed': { meaning: 'cfn-init could not write a file.' },
  'command-failed': { meaning: 'A command of cfn-init failed.' },
  'service-failed': { meaning: 'cfn-init could not start a service.' },
  'step-failed': { meaning: 'cfn-init failed at another step, or could not use its metadata.' },
  'not-a-script': { meaning: 'cloud-init ran nothing, because of how the user data starts.' },
  'bad-cloud-config': { meaning: 'cloud-init could not read a #cloud-config.' },
  crlf: { meaning: 'The script has CRLF line ends.' },
  'no-signal': { meaning: 'The user data ended well, and sent no signal.' },
  'wrong-signal': { meaning: 'A signal named the wrong stack, resource, region or id.' },
  'signal-timeout': { meaning: 'Too few signals came, and no guest explains it.' },
  'failure-signal': { meaning: 'A signal of failure came, and no guest explains it.' },
  'malformed-signal': { meaning: "What was put to a wait handle is not a signal's JSON." },
  'too-few-instances': { meaning: 'A group is smaller than the number of signals that it must send.' },
  'launch-failed': { meaning: 'A group could not launch an instance.' },
  'lifecycle-hook': { meaning: 'A lifecycle hook holds an instance, or abandoned it.' },
  'guest-interrupted': { meaning: 'The guest was killed, removed or powered off before its bootstrap ended.' },
  'still-running': { meaning: 'A step has not ended.' },
  'download-blocked': {
    meaning: 'The egress mode, or a proxy, kept the guest from a host.',
    ours: true,
  },
  'permission-denied': { meaning: 'A policy does not allow an AWS call that the guest made.' },
  'call-refused': { meaning: 'An AWS call was refused for another reason.' },
  'no-role': { meaning: 'The guest called AWS, and has no role to give it keys.' },
  'metadata-refused': { meaning: 'The metadata service refused a request, most often for want of an IMDSv2 token.' },
  'security-group': {
    meaning: "A security group dropped the guest's traffic, or closes a load balancer or an origin.",
  },
  'network-acl': { meaning: "A network ACL dropped the guest's traffic." },
  'no-route': { meaning: "No route leads where the guest's traffic goes, or from a load balancer to the internet." },
  'no-public-address': { meaning: 'The route leads to an internet gateway, and the sender has no public address.' },
  'nat-instance': { meaning: "A NAT instance did not pass the guest's traffic on." },
  'file-system': { meaning: 'An EFS file system could not be mounted, as on AWS.' },
  'no-such-device': { meaning: 'The instance has no disk of that name, as on AWS.' },
  'disk-full': { meaning: 'A volume ran out of room, as on AWS.' },
  'out-of-memory': { meaning: "The instance type's memory ran out, as on AWS." },
  'not-on-image': {
    meaning: 'The image lacks a program, package or service, as on AWS.',
  },
  'substitute-image': {
    meaning: 'The command needs what the real image may have, and its substitute lacks.',
    ours: true,
  },
  'guest-limit': { meaning: 'The command needs a virtual machine, and ran in a container.', ours: true },
  'reload-failed': {
    meaning: 'Under `dev`, a fresh guest did not start, or cfn-init failed outside any step.',
  },
} as const satisfies Record<string, CauseEntry>;

export const OTHER_CAUSES = {
  'document-failed': { meaning: 'A step of a Systems Manager document failed, or ran out of time.' },
  'not-managed': {
    meaning: 'Systems Manager cannot reach an instance, for want of the agent, a permission or a route.',
  },
  'association-failed': { meaning: 'An association did not succeed in time, and no instance explains it.' },
  'health-check': { meaning: "A load balancer's target is not healthy." },
  'origin-unreachable': { meaning: "A CloudFront distribution's origin does not answer it." },
  'parameter-value-missing': { meaning: 'A parameter names a key pair, VPC or the like that the account lacks.' },
  'ssm-parameter': { meaning: 'A parameter names an SSM parameter that cannot be used.' },
  'missing-export': { meaning: 'An import finds no export.' },
  'duplicate-export': { meaning: "An export's name is taken." },
  'export-in-use': { meaning: 'An update would change an export that another stack imports.' },
  'missing-capability': { meaning: 'The request lacks a capability.' },
  'missing-permission': { meaning: "The stack's service role, or else its caller, may not do what a resource needs." },
  'stack-policy': { meaning: "The stack's policy forbids the update." },
  'service-token': { meaning: "A custom resource's `ServiceToken` has changed, is malformed, or names what is gone." },
  'provider-failed': { meaning: "A custom resource's provider answered FAILED." },
  'malformed-response': {
    meaning: "What a provider put to its `ResponseURL` is too long, or is not a response's JSON.",
  },
  'no-response': { meaning: 'A provider did not answer, and no error explains it.' },
  'function-failed': { meaning: "A provider's function threw an error, or could not start." },
  'function-timed-out': { meaning: "A provider's function ran out of time." },
  'service-refused': { meaning: 'A service, such as EC2 or S3, refused to make, change or delete the resource.' },
  'resource-failed': { meaning: 'The resource failed for another reason.' },
  'stack-failed': { meaning: 'The stack failed with no resource to blame.' },
  refused: { meaning: 'The request was refused, and the stack is as it was.' },
  usage: { meaning: 'The command was used wrongly. `status` is null.' },
  'no-verdict': { meaning: 'The command could not finish. `status` is null.' },
  cancelled: { meaning: 'The command was ended by a signal. `status` is null.' },
  'recorded-type': { meaning: '`--strict` met a type that is only recorded.', ours: true },
  unsupported: {
    meaning: 'Stackyard lacks what the template or a guest asked for, such as an API action or Windows.',
    ours: true,
  },
  'unsupported-transform': { meaning: 'The template needs a transform that cannot run here.', ours: true },
  'container-lost': {
    meaning: 'An instance, database or file system has lost its container or volume, or does not stay up.',
    ours: true,
  },
  host: { meaning: 'This machine or its container runtime is at fault. Run `stackyard doctor`.', ours: true },
  internal: { meaning: "Stackyard met an unexpected error. The trace is in the home's `server.log`.", ours: true },
} as const satisfies Record<string, CauseEntry>;

export type CauseName = keyof typeof BOOTSTRAP_CAUSES | keyof typeof OTHER_CAUSES;

const CAUSES: Record<string, CauseEntry> = { ...BOOTSTRAP_CAUSES, ...OTHER_CAUSES };

export function isOurs(cause: string | undefined): boolean {
  return CAUSES[cause ?? '']?.ours === true;
}
