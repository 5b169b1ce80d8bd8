import { authenticate, lookUpKey } from '../../api/auth/authenticate.ts';
import { readSignature } from '../../api/auth/signature.ts';
import { sha256 } from '../../api/auth/sigv4.ts';
import { readBody } from '../../api/wire/read-body.ts';
import { listRetained } from '../../diagnose/collect/retained.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../lib/http.ts';
import { findInstance, findStackByName } from '../../operations/find-target.ts';
import { findFunction, followFunctionLogs, readFunctionLogs } from '../../operations/function-logs.ts';
import { exec } from '../../operations/guests/exec.ts';
import { forwardToOutput } from '../../operations/guests/forward.ts';
import { followLogs, readLogs } from '../../operations/guests/logs.ts';
import { streamActivity } from '../../operations/stacks/activity.ts';
import { tearDown } from '../../operations/stacks/down.ts';
import { listStacks } from '../../operations/stacks/listing.ts';
import { rollBack } from '../../operations/stacks/rollback.ts';
import { deploy } from '../../operations/stacks/up.ts';
import { why } from '../../operations/stacks/why.ts';
import { CONTROL_PATH, CONTROL_SERVICE, type DeployRequest } from '../../protocol/control/control.ts';
import type { Parts } from '../parts.ts';
import { json, LARGEST_REQUEST, noRoute, refusal } from './answers.ts';

/** The bodies of these routes have no end, so they cannot be hashed. */
const STREAMED_ROUTES = ['POST exec', 'POST visit'];
/** With a full disk, one can still stop the server, and look for the culprit in a guest. */
const NEEDING_NO_DISK = new Set(['GET status', 'GET logs', 'GET logs/follow', ...STREAMED_ROUTES]);

/** The command line's routes. They can open a root shell, so only the account's own keys may call them. */
export async function answerControl(parts: Parts, request: HttpRequest): Promise<HttpResponse> {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const route = `${request.method} ${pathname.slice(CONTROL_PATH.length)}`;
  try {
    // A stranger must not make the server hold a large body.
    const claim = readSignature(request);
    if (claim) lookUpKey(parts.services, claim);
    const body = claim && !STREAMED_ROUTES.includes(route) ? (await readBody(request, LARGEST_REQUEST)).toString() : '';
    const { caller, service } = authenticate(request, parts.services, sha256(body));
    if (caller.kind !== 'root' || service !== CONTROL_SERVICE) {
      throw new ApiError('AccessDenied', "Only the account's own keys may call this.", { status: 403 });
    }
    const answer = (): Promise<HttpResponse> => answerRoute(parts, request, route, searchParams, body);
    return await (NEEDING_NO_DISK.has(route) ? answer() : parts.services.context.store.durably(answer));
  } catch (error) {
    return refusal(error);
  }
}

async function answerRoute(
  parts: Parts,
  request: HttpRequest,
  route: string,
  searchParams: URLSearchParams,
  body: string,
): Promise<HttpResponse> {
  const query = (name: string): string => searchParams.get(name) ?? '';
  switch (route) {
    case 'GET status':
      return json(parts.status);
    case 'GET virtualization':
      return json((await parts.compute?.images.describeVirtualization()) ?? null);
    case 'GET stacks':
      return json(await listStacks(parts));
    case 'GET retained':
      return json(listRetained(parts));
    case 'GET console-links':
      return json((await import('../console/console.ts')).consoleOf(parts).access.links(request));
    case 'POST deploy':
      return streamActivity(parts, request, (feed) => deploy(parts, JSON.parse(body) as DeployRequest, feed));
    case 'POST dev': {
      const { develop } = await import('../../operations/dev/develop.ts');
      return streamActivity(parts, request, (feed) => develop(parts, JSON.parse(body), feed));
    }
    case 'POST plan':
      return json(await (await import('../../operations/plan/plan.ts')).plan(parts, JSON.parse(body) as DeployRequest));
    case 'POST given':
      return json(await (await import('../../operations/stacks/given.ts')).supplyGiven(parts, JSON.parse(body)));
    case 'POST delete': {
      const stack = findStackByName(parts, query('name'), query('region'));
      return streamActivity(parts, request, (feed) => tearDown(parts, stack, feed, searchParams.has('force')));
    }
    case 'POST rollback': {
      const stack = findStackByName(parts, query('name'), query('region'));
      return streamActivity(parts, request, (feed) => rollBack(parts, stack, feed, searchParams.has('force')));
    }
    case 'GET why':
      return json(await why(parts, findStackByName(parts, query('name'), query('region'), { orDeleted: true })));
    case 'GET logs': {
      const fn = findFunction(parts, query('target'), query('region'));
      if (fn) return json(readFunctionLogs(parts, fn));
      return json(await readLogs(parts, findInstance(parts, query('target'), query('region'))));
    }
    case 'GET logs/follow': {
      const fn = findFunction(parts, query('target'), query('region'));
      if (fn) return followFunctionLogs(parts, fn, request);
      return await followLogs(parts, findInstance(parts, query('target'), query('region')), request);
    }
    case 'POST exec':
      return await exec(parts, findInstance(parts, query('target'), query('region')), searchParams, request);
    case 'POST visit':
      return await forwardToOutput(
        parts,
        findStackByName(parts, query('name'), query('region')),
        query('output'),
        request,
      );
    default:
      throw noRoute(route);
  }
}
