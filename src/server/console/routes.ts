import type { Stack } from '../../engine/records.ts';
import type { HttpRequest } from '../../protocol/http.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import { noRoute } from '../control/answers.ts';
import { readLogs } from '../control/logs.ts';
import { plan } from '../control/plan.ts';
import { findInstance, findStackByName } from '../control/targets.ts';
import type { Parts } from '../parts.ts';
import { groupView } from './group.ts';
import { instanceView } from './instance.ts';
import { startDelete, startDeploy } from './operations.ts';
import type { Progress } from './progress.ts';
import { readDeployRequest, readPath } from './requests.ts';
import { review } from './review.ts';
import { lastRequest, sourceView } from './sources.ts';
import { eventsOf, rootStacks, stackView } from './stacks.ts';
import { timelineOf } from './timeline.ts';
import { verdictOn } from './verdict.ts';

/** What the console's token may ask. Unlike the command line's answers, these mask secrets in outputs too. */
export async function answerRoute(
  parts: Parts,
  progress: Progress,
  route: string,
  search: URLSearchParams,
  request: HttpRequest,
): Promise<unknown> {
  const query = (name: string): string => search.get(name) ?? '';
  const stack = (orDeleted = true): Stack => findStackByName(parts, query('name'), query('region'), { orDeleted });
  const instance = (): Instance => findInstance(parts, query('target'), query('region'));
  switch (route) {
    case 'GET status':
      return parts.status;
    case 'GET stacks':
      return rootStacks(parts);
    case 'GET logs':
      return readLogs(parts, instance());
    case 'POST plan':
      return plan(parts, await readDeployRequest(request));
    case 'GET console/stack':
      return stackView(parts, progress, stack());
    case 'GET console/events':
      return eventsOf(parts, stack(), Number.parseInt(query('limit')) || 100);
    case 'GET console/timeline':
      return timelineOf(parts, stack());
    case 'GET console/verdict':
      return verdictOn(parts, stack());
    case 'GET console/source':
      return sourceView(parts, stack(), search.has('path') ? readPath(query('path')) : undefined);
    case 'GET console/group':
      return groupView(parts, stack(), query('resource'));
    case 'GET console/instance':
      return instanceView(parts, instance());
    case 'GET console/last-request':
      return lastRequest(parts, stack());
    case 'POST console/review':
      return review(parts, await readDeployRequest(request));
    case 'POST console/deploy':
      return startDeploy(parts, await readDeployRequest(request));
    case 'POST console/delete':
      return startDelete(parts, stack(false));
    default:
      throw noRoute(route);
  }
}
