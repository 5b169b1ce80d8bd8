import { handlesIn } from '../../bootstrap/deployed.ts';
import { SIGNALLING } from '../../bootstrap/signals.ts';
import type { Resource } from '../../engine/contract.ts';
import { INIT_KEY } from '../../init/model.ts';
import { bootstrapOf } from '../common/resources/bootstrap.ts';
import type { Handler } from '../common/resources/handler.ts';
import type { Services } from '../services.ts';
import type { WaitHandles } from './wait-handles.ts';

/** Where the types that launch machines keep their user data. A custom resource may have anything there. */
interface Launching {
  UserData?: unknown;
  LaunchTemplateData?: { UserData?: unknown };
}

const SIGNALLED_TYPES = [
  'AWS::EC2::Instance',
  'AWS::AutoScaling::AutoScalingGroup',
  'AWS::CloudFormation::WaitCondition',
];
/** These only allow a signal, or pass its address on to what will send it. */
const SENDS_NOTHING = /^AWS::(IAM::|CloudFormation::(Stack|WaitCondition)|EC2::VPCEndpoint)/;
const RUNS_A_DOWNLOAD = /RunRemoteScript|ApplyAnsible|ApplyChef|downloadContent|\b(curl|wget)\b/;

/** A document, an association or a function is not followed, so one that can signal is taken to signal everything. */
function assumeOfOtherCode(resource: Resource<unknown>, waitHandles: WaitHandles): void {
  if (SENDS_NOTHING.test(resource.type)) return;
  const text = JSON.stringify(resource.properties);
  for (const url of handlesIn(text)) waitHandles.mark(url, { assumed: true });
  const mayDownloadOne =
    resource.type.startsWith('AWS::SSM::') &&
    RUNS_A_DOWNLOAD.test(text) &&
    text.split(/[^\w-]+/).includes(resource.stack.name);
  if (SIGNALLING.test(text) || mayDownloadOne) resource.assumeSignals(SIGNALLED_TYPES);
}

/** For when nothing boots: the signals that a resource's bootstrap would send are taken as sent, and no others. */
export function assumingSignals(handler: Handler<unknown>): Handler<unknown> {
  const assume = (resource: Resource<unknown>, { waitHandles }: Services): void => {
    const { UserData, LaunchTemplateData } = resource.properties as Launching;
    const userData = UserData ?? LaunchTemplateData?.UserData;
    const hasBootstrap = typeof userData === 'string' || INIT_KEY in (resource.metadata ?? {});
    if (!hasBootstrap && !handler.acceptsSignals) return assumeOfOtherCode(resource, waitHandles);
    const bootstrap = hasBootstrap ? bootstrapOf(resource, typeof userData === 'string' ? userData : '') : undefined;
    // A signal that names no resource is taken to be for its own, or for a wait condition, as `check` takes it.
    const unnamed = bootstrap?.signalsUnnamed() ? [resource.logicalId, 'AWS::CloudFormation::WaitCondition'] : [];
    resource.assumeSignals([...(bootstrap?.signalledResources() ?? []), ...unnamed]);
    for (const url of bootstrap?.signalledHandles() ?? []) waitHandles.mark(url, { assumed: true });
  };
  return {
    ...handler,
    create(resource, services) {
      assume(resource, services);
      return handler.create(resource, services);
    },
    update(resource, services, previous) {
      // An instance does not run its new user data. What a launch template's new version launches does.
      if (!handler.acceptsSignals) assume(resource, services);
      return handler.update(resource, services, previous);
    },
  };
}
