// What a template asks for that will not really run here, and what its bootstraps would fetch from the internet.
import { type Boot, callsOf, stepEventsOf } from '../bootstrap/boot.ts';
import { holesIn, isAnonymous, isKnown, shown, withoutHoles } from '../bootstrap/text.ts';
import type { Traced } from '../bootstrap/traced.ts';
import { METADATA_ADDRESS } from '../lib/aws-hosts.ts';
import { BEHAVIOR_WITHOUT_EFFECT, NOT_RUN, NOT_RUN_REASON, WITHOUT_EFFECT } from '../schemas/distribution-limits.ts';
import { imageAt, isWindowsPath } from '../schemas/image-parameters.ts';
import { resourceSchema } from '../schemas/resource-schemas.ts';
import { titleOf } from '../schemas/systems.ts';
import { parameterKind } from '../template/parameter-types.ts';
import type { Place } from '../template/source-map.ts';
import { own } from '../template/values.ts';
import type { Machines } from './machines.ts';
import type { Stack } from './stack.ts';

/** None of these is a fault: AWS runs them all. */
export interface Limit {
  place: Place;
  message: string;
}

const ACCELERATED_TYPE = /^(g\d|gr\d|p\d|inf\d|trn\d|dl\d|vt\d|f\d)/;
const FETCHES = /^(curl|wget|git|rpm|yum|dnf|yum-config-manager|pip[\d.]*|add-apt-repository|apt-key|helm|kubectl)$/;
const URL_IN_WORD = /\b(?:https?|git|ftp):\/\/(?:[^\s/@]*@)?([^\s/?#'"]+)([^\s?#'"]*)/;
const LOCAL_HOST = new RegExp(
  `^(localhost|127\\.|10\\.|192\\.168\\.|0\\.0\\.0\\.0|\\[|instance-data|${METADATA_ADDRESS})`,
);
/** The server answers for these installers of AWS's itself. */
const OWN_INSTALLER = /amazonaws\..*(aws-cfn-bootstrap|awscli-exe-linux|amazon-cloudwatch-agent|amazon-ssm-agent)/;
/** Programs that fetch from a registry of their own, by the words that make them. */
const REGISTRIES: [command: RegExp, registry: string][] = [
  [/^(pip[\d.]*|python[\d.]* -m pip|pipx|uv pip) install(?!.*(cfn.bootstrap|awscli|https?:))/, 'PyPI'],
  [/^(npm (i|install|ci)|npx|yarn)\b/, "npm's registry"],
  [/^gem install/, 'RubyGems'],
  [
    /^(docker|podman|docker-compose|docker compose) (pull|run|build|up)\b(?!.* --pull[ =]never\b)/,
    'a container registry',
  ],
  [/^add-apt-repository .*ppa:/, 'Launchpad'],
];
const INIT_REGISTRIES: Record<string, string> = { python: 'PyPI', rubygems: 'RubyGems' };

export function limitsOf({ stack, boots, documents }: Machines, isReal: (type: string) => boolean): Limit[] {
  return [
    ...[...stack.resources.keys()].flatMap((logicalId) => recordedLimit(stack, logicalId, isReal) ?? []),
    ...stack.ofType('AWS::CloudFront::Distribution').flatMap((logicalId) => distributionLimits(stack, logicalId)),
    ...[...boots].flatMap(([logicalId, boot]) => [...launchLimits(stack, logicalId), ...downloadsOf(boot)]),
    ...[...documents.values()].flatMap(downloadsOf),
  ];
}

function recordedLimit(stack: Stack, logicalId: string, isReal: (type: string) => boolean): Limit | undefined {
  const type = stack.typeOf(logicalId) ?? '';
  const text = (...path: string[]): string | undefined => stack.textAt(logicalId, 'Properties', ...path);
  const limit = (what: string): Limit => ({
    place: { path: ['Resources', logicalId] },
    message: `${what} is only recorded: it is checked, and does nothing.`,
  });
  if (resourceSchema(type) && !isReal(type)) return limit(type);
  if (type === 'AWS::SSM::Document' && (text('DocumentType') ?? 'Command') !== 'Command')
    return limit(`A document of the type ${text('DocumentType')}`);
  if (type === 'AWS::StepFunctions::StateMachine') return limit('A state machine');
  if (type === 'AWS::ElasticLoadBalancingV2::LoadBalancer' && text('Type') === 'gateway')
    return limit('A gateway load balancer');
  if (type !== 'AWS::Lambda::Function') return undefined;
  if (stack.valueAt(logicalId, 'Properties', 'Code', 'ImageUri')) return limit('A function from a container image');
  const runtime = text('Runtime');
  if (runtime && !/^(python|nodejs)/.test(runtime)) return limit(`A function for ${runtime}`);
  return (
    stack.valueAt(logicalId, 'Properties', 'Code', 'S3Key') && limit('A function whose code you have not uploaded')
  );
}

function distributionLimits(stack: Stack, logicalId: string): Limit[] {
  const config = stack.valueAt(logicalId, 'Properties', 'DistributionConfig');
  if (!config) return [];
  const listed = (name: string): Traced[] => [...(config.members?.get(name)?.members?.values() ?? [])];
  const ignoredIn = (part: Traced | undefined, reasons: ReadonlyMap<string, string>): Limit[] =>
    [...(part?.members ?? [])].flatMap(([name, place]) =>
      reasons.has(name) && place.json && place.members?.size !== 0
        ? { place, message: `${name} is ignored: ${reasons.get(name)}.` }
        : [],
    );
  const ofBehaviors = new Map([...BEHAVIOR_WITHOUT_EFFECT, ...NOT_RUN.map((name) => [name, NOT_RUN_REASON] as const)]);
  const behaviors = [config.members?.get('DefaultCacheBehavior'), ...listed('CacheBehaviors')];
  return [
    { place: { path: ['Resources', logicalId] }, message: 'A distribution caches nothing.' },
    ...ignoredIn(config, WITHOUT_EFFECT),
    ...behaviors.flatMap((behavior) => ignoredIn(behavior, ofBehaviors)),
    ...listed('Origins')
      .filter(({ members }) => members?.has('S3OriginConfig'))
      .map((place) => ({
        place,
        message: 'Requests for a bucket get a 502: only instances and load balancers are asked.',
      })),
  ];
}

function launchLimits(stack: Stack, logicalId: string): Limit[] {
  const setting = (name: string) =>
    stack.valueAt(logicalId, 'Properties', name) ?? stack.valueAt(logicalId, 'Properties', 'LaunchTemplateData', name);
  const [image, instanceType] = [setting('ImageId'), setting('InstanceType')];
  const limits: Limit[] = [];
  if (instanceType && ACCELERATED_TYPE.test(instanceType.text?.value ?? '')) {
    limits.push({ place: instanceType, message: `${instanceType.text?.value} has no accelerator here.` });
  }
  if (!image) return limits;
  const written = image.text?.value ?? '';
  const [name = ''] = withoutHoles(written) === '' ? holesIn(written) : [];
  const isFromSsm = parameterKind(stack.template.parameters.get(name)?.type ?? 'String').fromSsm;
  const path = isFromSsm ? own(stack.inputs.parameters, name) : /resolve:ssm:([^:}]+)/.exec(written)?.[1];
  const system = imageAt(path ?? '');
  const add = (message: string): number => limits.push({ place: image, message });
  if (isWindowsPath(path ?? '')) add('Windows does not boot here. With --no-boot its instance is a record.');
  else if (!system) add('What this image holds is not known, so a stand-in boots for it, unless --image names one.');
  else if (system.distribution === 'amazon-linux' && system.release !== '2023')
    add(`A stand-in boots for ${titleOf(system)}.`);
  else if (system.variant === 'extended') add(`${titleOf(system)} boots without the software that this image adds.`);
  return limits;
}

function downloadsOf(boot: Boot): Limit[] {
  const limits: Limit[] = [];
  const add = (place: Place, source: string | undefined): void => {
    if (source) limits.push({ place, message: `This needs ${source}.` });
  };
  for (const { call } of callsOf(boot)) {
    if (call.ruledOut) continue;
    const line = [call.program, ...call.words.slice(1)].join(' ');
    const registry = REGISTRIES.find(([command]) => command.test(line))?.[1];
    add(call.place, registry && `the internet, for ${registry}`);
    for (const word of FETCHES.test(call.program) ? call.words : []) add(call.place, sourceOf(word));
  }
  for (const { init, step } of stepEventsOf(boot)) {
    const { action } = step;
    const place = init.placeOf(step.path);
    if (action.kind === 'source') add(place, sourceOf(action.location));
    if (action.kind === 'file' && action.body.from === 'url') add(place, sourceOf(action.body.url));
    if (action.kind !== 'packages') continue;
    const registry = own(INIT_REGISTRIES, action.manager);
    add(place, registry && `the internet, for ${registry}`);
    for (const url of action.packages.flatMap(({ versions }) => versions)) add(place, sourceOf(url));
  }
  return limits;
}

/** A URL's user and query may be secret, and are left out. A host that only a deployment knows is the stack's own. */
function sourceOf(text: string): string | undefined {
  const [, host = '', path = ''] = URL_IN_WORD.exec(text) ?? [];
  const name = withoutHoles(host);
  if (!name.includes('.') || LOCAL_HOST.test(host) || OWN_INSTALLER.test(name + withoutHoles(path))) return undefined;
  const isInS3 = /(^|\.)s3[.-].*amazonaws\./.test(name);
  if (!isKnown(host) && isInS3 && holesIn(host).some((each) => !isAnonymous(each) && !each.startsWith('AWS::')))
    return undefined;
  return `the internet${isInS3 ? ', a given bucket' : ''} or a --mirror, for ${shown(host + path)}`;
}
