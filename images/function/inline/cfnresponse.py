"""Answers CloudFormation for a custom resource, with the interface that AWS documents for inline code."""

import json

import urllib3

SUCCESS = "SUCCESS"
FAILED = "FAILED"

http = urllib3.PoolManager()


def send(event, context, responseStatus, responseData, physicalResourceId=None, noEcho=False, reason=None):
    url = event["ResponseURL"]
    answer = {name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")}
    answer.update(
        Status=responseStatus,
        Reason=reason or f"See the details in CloudWatch Log Stream: {context.log_stream_name}",
        PhysicalResourceId=physicalResourceId or context.log_stream_name,
        NoEcho=noEcho,
        Data=responseData,
    )
    body = json.dumps(answer)
    print(f"Answering {responseStatus}." if noEcho else f"Answering {body}")
    # As with AWS's module, an answer that cannot be sent is logged, and raises nothing.
    try:
        print("Status code:", http.request("PUT", url, body=body, headers={"content-type": ""}).status)
    except Exception as error:
        print("The answer could not be sent:", error)
