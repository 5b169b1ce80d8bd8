# Builds requests as AWS's Python helper scripts do, and reads replies as strictly. It runs in a guest,
# and shares no code with our helpers or the server.
import base64
import hashlib
import hmac
import http.client
import json
import ssl
from datetime import datetime, timezone
from email.utils import formatdate
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

# They ignore the system's store.
TLS = ssl.create_default_context(cafile="/etc/cfn/ca-override.pem")
EMPTY_HASH = hashlib.sha256(b"").hexdigest()
COMMON_HEADERS = {
    "accept-encoding": "gzip, deflate",
    "connection": "keep-alive",
    "user-agent": "CfnTools/2.0-10 (Linux) python/3.9.23",
}


def send(method, url, headers, body=None):
    parts = urlsplit(url)
    if parts.scheme == "https":
        connection = http.client.HTTPSConnection(parts.netloc, context=TLS)
    else:
        connection = http.client.HTTPConnection(parts.netloc)
    connection.request(method, parts.path + ("?" + parts.query if parts.query else ""), body, headers)
    reply = connection.getresponse()
    return {"status": reply.status, "etag": reply.getheader("ETag"), "body": reply.read().decode()}


def imds(path):
    root = "http://169.254.169.254/latest/"
    token = send("PUT", root + "api/token", {"X-aws-ec2-metadata-token-ttl-seconds": "21600"})["body"].strip()
    return send("GET", root + path, {"X-aws-ec2-metadata-token": token})["body"]


def role_keys(role):
    keys = json.loads(imds("meta-data/iam/security-credentials/" + role))
    datetime.strptime(keys["Expiration"], "%Y-%m-%dT%H:%M:%SZ")
    return keys


def with_token(headers, keys):
    return {**headers, "x-amz-security-token": keys["Token"]} if "Token" in keys else headers


def sign_identity(headers):
    document = base64.b64encode(imds("dynamic/instance-identity/document").rstrip().encode()).decode()
    signature = imds("dynamic/instance-identity/signature").replace("\n", "")
    return {**headers, "authorization": f"CFN_V1 {document}:{signature}"}


def sign_v4(url, headers, keys, region, service):
    parts = urlsplit(url)
    now = datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%SZ")
    headers = dict(sorted(with_token({**headers, "host": parts.netloc, "x-amz-date": now}, keys).items()))
    names = ";".join(headers)
    query = urlencode(sorted(parse_qsl(parts.query)), quote_via=quote)
    lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
    canonical = "\n".join(["GET", quote(unquote(parts.path)), query, lines, names, EMPTY_HASH])
    steps = [now[:8], region, service, "aws4_request"]
    scope = "/".join(steps)
    text = "\n".join(["AWS4-HMAC-SHA256", now, scope, hashlib.sha256(canonical.encode()).hexdigest()])
    digest = ("AWS4" + keys["SecretAccessKey"]).encode()
    for step in [*steps, text]:
        digest = hmac.digest(digest, step.encode(), "sha256")
    # No space follows the first comma.
    fields = f"Credential={keys['AccessKeyId']}/{scope},SignedHeaders={names}, Signature={digest.hex()}"
    return {**headers, "authorization": "AWS4-HMAC-SHA256 " + fields}


def call(endpoint, region, parameters, keys=None):
    url = f"{endpoint}/?" + urlencode({**parameters, "ContentType": "JSON", "Version": "2010-05-15"})
    headers = {"accept": "application/json"}
    headers = sign_v4(url, headers, keys, region, "cloudformation") if keys else sign_identity(headers)
    return send("GET", url, {**COMMON_HEADERS, **headers})


def download_v2(url, resource, keys):
    signed = with_token({"x-amz-date": formatdate(usegmt=True)}, keys)
    text = "GET\n\n\n\n" + "".join(f"{name}:{value}\n" for name, value in sorted(signed.items())) + resource
    signature = base64.b64encode(hmac.digest(keys["SecretAccessKey"].encode(), text.encode(), "sha1")).decode()
    return send("GET", url, {**COMMON_HEADERS, **signed, "authorization": f"AWS {keys['AccessKeyId']}:{signature}"})


def download_v4(url, region, keys):
    headers = {**COMMON_HEADERS, "accept": "*/*", "x-amz-content-sha256": EMPTY_HASH}
    return send("GET", url, sign_v4(url, headers, keys, region, "s3"))


def signal_handle(url, unique_id, data):
    body = json.dumps({"Status": "SUCCESS", "Reason": "", "Data": data, "UniqueId": unique_id})
    return send("PUT", url, {**COMMON_HEADERS, "content-type": ""}, body)
