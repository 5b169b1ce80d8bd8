"""Reads a SAM template and its parameters as JSON, and writes what AWS's translator makes of them."""
import json
import sys

try:
    from samtranslator.model.exceptions import InvalidDocumentException
    from samtranslator.translator.transform import transform
except ImportError:
    sys.exit(3)


class BundledPoliciesOnly:
    """The translator has a list of AWS's managed policies, and would ask IAM for any other name."""

    def load(self):
        return {}


request = json.load(sys.stdin.buffer)
try:
    result = {"fragment": transform(request["fragment"], request["parameters"], BundledPoliciesOnly())}
except InvalidDocumentException as error:
    result = {"summary": error.message, "errors": [cause.message for cause in error.causes]}
json.dump(result, sys.stdout)
