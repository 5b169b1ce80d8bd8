import type { Instance } from '../../aws/ec2/ec2.ts';
import { timelineOf } from '../../diagnose/timeline/timeline.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { HttpRequest } from '../../lib/http.ts';
import { lastRequest, type Reading, readForm, review } from '../../operations/console/form.ts';
import { groupView } from '../../operations/console/group.ts';
import { instanceView } from '../../operations/console/instance.ts';
import { preview } from '../../operations/console/preview.ts';
import type { Progress } from '../../operations/console/progress.ts';
import { eventViews, rootStacks, sourceView, stackView } from '../../operations/console/stacks.ts';
import { startDelete, startDeploy } from '../../operations/console/start.ts';
import { verdictOn } from '../../operations/console/verdict.ts';
import type { Deployer } from '../../operations/dependencies.ts';
import { findInstance, findStackByName } from '../../operations/find-target.ts';
import { readLogs } from '../../operations/guests/logs.ts';
import type { ServerStatus } from '../../protocol/control/control.ts';
import { noRoute } from '../control/answers.ts';
import { readDeployForm, readPath } from './requests.ts';

/** The console does what the command line does, and shows the server's status. */
export type Backend = Deployer & { status: ServerStatus };

/** Answers the routes that the console's token may call. Every answer has its secrets masked. */
export async function answerRoute(
  backend: Backend,
  progress: Progress,
  route: string,
  search: URLSearchParams,
  request: HttpRequest,
): Promise<unknown> {
  const query = (name: string): string => search.get(name) ?? '';
  const stack = (orDeleted = true): Stack => findStackByName(backend, query('name'), query('region'), { orDeleted });
  const instance = (): Instance => findInstance(backend, query('target'), query('region'));
  const form = async (): Promise<Reading> => readForm(backend, await readDeployForm(request));
  switch (route) {
    case 'GET status':
      return backend.status;
    case 'GET stacks':
      return rootStacks(backend);
    case 'GET logs':
      return readLogs(backend, instance());
    case 'GET console/stack':
      return stackView(backend, progress, stack());
    case 'GET console/events':
      return eventViews(backend, stack(), Number.parseInt(query('limit')) || 100);
    case 'GET console/timeline':
      return timelineOf(backend, stack());
    case 'GET console/verdict':
      return verdictOn(backend, stack());
    case 'GET console/source':
      return sourceView(backend, stack(), search.has('path') ? readPath(query('path')) : undefined);
    case 'GET console/group':
      return groupView(backend, stack(), query('resource'));
    case 'GET console/instance':
      return instanceView(backend, instance());
    case 'GET console/last-request':
      return lastRequest(backend, stack());
    case 'POST console/review':
      return review(await form());
    case 'POST console/preview':
      return preview(backend, await form());
    case 'POST console/deploy':
      return startDeploy(backend, await form());
    case 'POST console/delete':
      return startDelete(backend, stack(false));
    default:
      throw noRoute(route);
  }
}
