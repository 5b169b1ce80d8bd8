// Answers CloudFormation for a custom resource, with the interface that AWS documents for inline code.
const { request } = require('node:https');

exports.SUCCESS = 'SUCCESS';
exports.FAILED = 'FAILED';

/** Ends the invocation once the answer has been sent, or could not be. */
exports.send = (event, context, responseStatus, responseData, physicalResourceId, noEcho) => {
  const { StackId, RequestId, LogicalResourceId, ResponseURL } = event;
  const body = JSON.stringify({
    StackId,
    RequestId,
    LogicalResourceId,
    Status: responseStatus,
    Reason: `See the details in CloudWatch Log Stream: ${context.logStreamName}`,
    PhysicalResourceId: physicalResourceId || context.logStreamName,
    NoEcho: noEcho || false,
    Data: responseData,
  });
  console.log(noEcho ? `Answering ${responseStatus}.` : `Answering ${body}`);
  const put = request(ResponseURL, { method: 'PUT', headers: { 'content-type': '' } });
  return new Promise((resolve) => {
    put.on('response', (response) => resolve(`Status code: ${response.resume().statusCode}`));
    put.on('error', (error) => resolve(`The answer could not be sent: ${error}`));
    put.end(body);
  }).then((line) => {
    console.log(line);
    context.done?.();
  });
};
