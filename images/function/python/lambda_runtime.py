"""Runs a Python handler for Lambda's Runtime API, with the context, logging and errors that Lambda documents."""

import decimal
import http.client
import importlib
import json
import logging
import os
import sys
import time
import traceback

api = http.client.HTTPConnection(os.environ["AWS_LAMBDA_RUNTIME_API"])
request_id = ""


class RuntimeFault(Exception):
    """An error that Lambda names itself, such as Runtime.ImportModuleError."""

    def __init__(self, name, message, trace=()):
        super().__init__(message)
        self.name = f"Runtime.{name}"
        self.trace = list(trace)


class LambdaContext:
    def __init__(self, headers):
        self.aws_request_id = headers["Lambda-Runtime-Aws-Request-Id"]
        self.invoked_function_arn = headers["Lambda-Runtime-Invoked-Function-Arn"]
        self.function_name = os.environ.get("AWS_LAMBDA_FUNCTION_NAME")
        self.function_version = os.environ.get("AWS_LAMBDA_FUNCTION_VERSION")
        self.memory_limit_in_mb = os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE")
        self.log_group_name = os.environ.get("AWS_LAMBDA_LOG_GROUP_NAME")
        self.log_stream_name = os.environ.get("AWS_LAMBDA_LOG_STREAM_NAME")
        self.client_context = self.identity = self.tenant_id = None
        self._deadline = int(headers["Lambda-Runtime-Deadline-Ms"])

    def get_remaining_time_in_millis(self):
        return max(0, self._deadline - int(time.time() * 1000))

    def log(self, message):
        sys.stdout.write(str(message))


def call(method, path, body=None):
    api.request(method, f"/2018-06-01/runtime/{path}", body and body.encode(errors="replace"))
    response = api.getresponse()
    return response.headers, response.read()


def frames_of(error):
    frames = traceback.extract_tb(error.__traceback__)
    own = (__file__, importlib.__file__)
    return traceback.format_list([each for each in frames if each.filename not in own and "<frozen" not in each.filename])


def post_error(path, error):
    name, trace = (error.name, error.trace) if isinstance(error, RuntimeFault) else (type(error).__name__, frames_of(error))
    print(f"[ERROR] {name}: {error}\nTraceback (most recent call last):\n{''.join(trace)}", end="")
    call("POST", path, json.dumps({"errorMessage": str(error), "errorType": name, "requestId": request_id, "stackTrace": trace}))


def load_handler(handler):
    path, _, name = handler.rpartition(".")
    if not path:
        raise RuntimeFault("MalformedHandlerName", f"Bad handler '{handler}': not enough values to unpack (expected 2, got 1)")
    try:
        module = importlib.import_module(path.replace("/", "."))
    except ImportError as error:
        raise RuntimeFault("ImportModuleError", f"Unable to import module '{path}': {error}", frames_of(error))
    except SyntaxError as error:
        place = f'  File "{error.filename}", line {error.lineno}\n    {(error.text or "").strip()}\n'
        raise RuntimeFault("UserCodeSyntaxError", f"Syntax error in module '{path}': {error}", [place])
    if not hasattr(module, name):
        raise RuntimeFault("HandlerNotFound", f"Handler '{name}' missing on module '{path}'")
    return getattr(module, name)


def to_json(result):
    def convert(value):
        if isinstance(value, decimal.Decimal):
            return int(value) if value == value.to_integral_value() else float(value)
        if isinstance(value, bytes):
            return value.decode()
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")

    try:
        return json.dumps(result, default=convert, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise RuntimeFault("MarshalError", f"Unable to marshal response: {error}")


def add_request_id(record):
    record.aws_request_id = request_id
    return True


def set_up_logging():
    handler = logging.StreamHandler(sys.stdout)
    layout = "[%(levelname)s]\t%(asctime)s.%(msecs)03dZ\t%(aws_request_id)s\t%(message)s"
    handler.setFormatter(logging.Formatter(layout, "%Y-%m-%dT%H:%M:%S"))
    handler.addFilter(add_request_id)
    logging.getLogger().addHandler(handler)


def main():
    global request_id
    set_up_logging()
    for module in os.environ.pop("STACKYARD_PRELOAD", "").split():
        importlib.import_module(module)
    # The input ends when the network is ready.
    sys.stdin.read()
    version = os.environ["AWS_EXECUTION_ENV"].removeprefix("AWS_Lambda_")
    sys.path[:0] = [os.environ["LAMBDA_TASK_ROOT"], f"/opt/python/lib/{version}/site-packages", "/opt/python"]
    try:
        handler = load_handler(os.environ["_HANDLER"])
    except Exception as error:
        post_error("init/error", error)
        os._exit(1)
    while True:
        headers, event = call("GET", "invocation/next")
        context = LambdaContext(headers)
        request_id = context.aws_request_id
        try:
            result = to_json(handler(json.loads(event), context))
        except Exception as error:
            post_error(f"invocation/{request_id}/error", error)
        else:
            call("POST", f"invocation/{request_id}/response", result)


main()
