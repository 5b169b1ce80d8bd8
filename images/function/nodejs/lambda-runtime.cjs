// Runs a Node.js handler for Lambda's Runtime API, with the context, logging and errors that Lambda documents.
const dns = require('node:dns');
const { existsSync } = require('node:fs');
const { Agent, request } = require('node:http');
const { createRequire } = require('node:module');
const { text } = require('node:stream/consumers');
const { pathToFileURL } = require('node:url');
const { format } = require('node:util');

const { env } = process;
const agent = new Agent({ keepAlive: true });
/** From Node.js 24 on, Lambda has no callbacks, and does not wait for the event loop to empty. */
const hasCallbacks = Number(/\d+/.exec(env.AWS_EXECUTION_ENV)) < 24;
let requestId;
/** The callbacks of look-ups that wait for the next invocation. It is unset while a handler runs. */
let held;

// Lambda freezes a function long before it could open a connection that its handler did not wait for. Here AWS's hosts
// are so near that the connection would often win, so its look-up is held from the moment at which the handler ends.
dns.lookup = new Proxy(dns.lookup, {
  apply(lookup, _, values) {
    const callback = values.pop();
    return lookup(...values, (...result) => (held ? held.push(() => callback(...result)) : callback(...result)));
  },
});

function call(method, path, body) {
  return new Promise((resolve, reject) => {
    const url = `http://${env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/${path}`;
    const read = (response) =>
      void text(response).then((content) => resolve({ headers: response.headers, content }), reject);
    request(url, { method, agent }, read).on('error', reject).end(body);
  });
}

function log(level, ...values) {
  process.stdout.write(`${new Date().toISOString()}\t${requestId}\t${level}\t${format(...values)}\n`);
}

/** An error that Lambda names itself. It keeps the trace of its cause, which has the line. */
function fault(name, message, cause) {
  const error = Object.assign(new Error(message), { name: `Runtime.${name}` });
  error.stack = `${error.name}: ${cause?.stack ?? message}`;
  return error;
}

function postError(error, title) {
  const described =
    error instanceof Error
      ? { errorType: error.name, errorMessage: error.message, trace: String(error.stack).split('\n') }
      : { errorType: typeof error, errorMessage: String(error), trace: [] };
  log('ERROR', title, error);
  return call('POST', requestId ? `invocation/${requestId}/error` : 'init/error', JSON.stringify(described));
}

async function loadModule(name) {
  const path = `${env.LAMBDA_TASK_ROOT}/${name}`;
  const file = ['.js', '.mjs', '.cjs', ''].map((ending) => path + ending).find((each) => existsSync(each));
  try {
    return createRequire(`${env.LAMBDA_TASK_ROOT}/`)(file ?? name);
  } catch (error) {
    if (error?.code !== 'ERR_REQUIRE_ESM' || !file) throw error;
    return import(pathToFileURL(file));
  }
}

async function loadHandler(setting) {
  const [, name, members] = /^((?:.*\/)?[^./]*)\.([^/]+)$/.exec(setting) ?? [];
  if (!name) throw fault('MalformedHandlerName', 'Bad handler');
  const loaded = await loadModule(name).catch((error) => {
    if (error instanceof SyntaxError) throw fault('UserCodeSyntaxError', String(error), error);
    throw error?.code === 'MODULE_NOT_FOUND' ? fault('ImportModuleError', String(error), error) : error;
  });
  const handler = members.split('.').reduce((holder, member) => holder?.[member], loaded);
  if (!handler) throw fault('HandlerNotFound', `${setting} is undefined or not exported`);
  if (typeof handler !== 'function') throw fault('HandlerNotFound', `${setting} is not a function`);
  if (!hasCallbacks && handler.length > 2) {
    throw fault('CallbackHandlerDeprecated', 'Lambda has no callback-based handlers from Node.js 24 on.');
  }
  return handler;
}

function contextOf(headers) {
  return {
    awsRequestId: requestId,
    invokedFunctionArn: headers['lambda-runtime-invoked-function-arn'],
    functionName: env.AWS_LAMBDA_FUNCTION_NAME,
    functionVersion: env.AWS_LAMBDA_FUNCTION_VERSION,
    memoryLimitInMB: env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
    logGroupName: env.AWS_LAMBDA_LOG_GROUP_NAME,
    logStreamName: env.AWS_LAMBDA_LOG_STREAM_NAME,
    getRemainingTimeInMillis: () => Number(headers['lambda-runtime-deadline-ms']) - Date.now(),
  };
}

/** Settles when Lambda would end the invocation: by the handler's promise, its context, or an empty event loop. */
function run(handler, event, context) {
  let onEmptyLoop;
  return new Promise((resolve, reject) => {
    let result = null;
    onEmptyLoop = () =>
      hasCallbacks ? resolve(result) : reject(fault('NodeJsExit', "The handler's promise was never settled."));
    process.once('beforeExit', onEmptyLoop);
    if (!hasCallbacks) return void Promise.resolve(handler(event, context)).then(resolve, reject);

    const done = (error, value) => (error === undefined || error === null ? resolve(value) : reject(error));
    const callback = (error, value) => {
      result = value;
      if ((error !== undefined && error !== null) || !context.callbackWaitsForEmptyEventLoop) done(error, value);
    };
    Object.assign(context, { callbackWaitsForEmptyEventLoop: true, done, succeed: resolve, fail: reject });
    const returned = handler(event, context, callback);
    if (typeof returned?.then === 'function') returned.then(resolve, reject);
  }).finally(() => {
    held = [];
    process.off('beforeExit', onEmptyLoop);
  });
}

async function main() {
  const handler = await loadHandler(env._HANDLER);
  for (;;) {
    const { headers, content } = await call('GET', 'invocation/next');
    requestId = headers['lambda-runtime-aws-request-id'];
    for (const callback of held ?? []) setImmediate(() => callback());
    held = undefined;
    try {
      const result = await run(handler, JSON.parse(content), contextOf(headers));
      await call('POST', `invocation/${requestId}/response`, JSON.stringify(result ?? null));
    } catch (error) {
      await postError(error, 'Invoke Error');
    }
  }
}

const crash = (error, title) => void postError(error, title).finally(() => process.exit(129));

for (const name of ['debug', 'info', 'warn', 'error', 'trace']) {
  console[name] = (...values) => log(name.toUpperCase(), ...values);
}
console.log = console.info;
process.on('uncaughtException', (error) => crash(error, 'Uncaught Exception'));
process.on('unhandledRejection', (reason) =>
  crash(fault('UnhandledPromiseRejection', String(reason), reason), 'Unhandled Promise Rejection'),
);
main().catch((error) => crash(error, 'Uncaught Exception'));
