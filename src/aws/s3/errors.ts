import { ApiError } from '../../lib/api-error.ts';

/** S3 adds elements to an error's XML, such as `BucketName`, and sometimes headers. */
export class S3Error extends ApiError {
  readonly elements: Record<string, string>;
  readonly headers: Record<string, string>;

  constructor(
    code: string,
    message: string,
    options: {
      status: number;
      explanation?: string;
      elements?: Record<string, string>;
      headers?: Record<string, string>;
    },
  ) {
    super(code, message, options);
    this.elements = options.elements ?? {};
    this.headers = options.headers ?? {};
  }
}

export function invalidArgument(message: string, name: string, value: string): S3Error {
  return new S3Error('InvalidArgument', message, {
    status: 400,
    elements: { ArgumentName: name, ArgumentValue: value },
  });
}

export function malformedXml(): ApiError {
  return new ApiError(
    'MalformedXML',
    'The XML you provided was not well-formed or did not validate against our published schema',
  );
}

export function noSuchKey(key: string, headers?: Record<string, string>): S3Error {
  return new S3Error('NoSuchKey', 'The specified key does not exist.', {
    status: 404,
    elements: { Key: key },
    headers,
  });
}

export function preconditionFailed(condition: string): S3Error {
  return new S3Error('PreconditionFailed', 'At least one of the pre-conditions you specified did not hold', {
    status: 412,
    elements: { Condition: condition },
  });
}

export function entityTooLarge(): ApiError {
  return new ApiError('EntityTooLarge', 'Your proposed upload exceeds the maximum allowed size');
}

export function notImplemented(feature: string): ApiError {
  return new ApiError('NotImplemented', `Stackyard's S3 does not implement ${feature}.`, { status: 501 });
}
