// The two handlers of a Provider. The first starts nothing, and the second is asked until the page is in the bucket.
const { HeadObjectCommand, S3Client } = require('@aws-sdk/client-s3');

exports.onEvent = async () => ({});

exports.isComplete = async ({ RequestType, ResourceProperties: { Bucket, Key } }) => {
  if (RequestType === 'Delete') return { IsComplete: true };
  try {
    const { ContentLength } = await new S3Client().send(new HeadObjectCommand({ Bucket, Key }));
    return { IsComplete: true, Data: { Bytes: ContentLength } };
  } catch (error) {
    if (error.name === 'NotFound') return { IsComplete: false };
    throw error;
  }
};
