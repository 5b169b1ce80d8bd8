# shellcheck shell=sh
export PATH="$PATH:/opt/aws/bin"
export AWS_CA_BUNDLE=/etc/stackyard/ca-bundle.pem REQUESTS_CA_BUNDLE=/etc/stackyard/ca-bundle.pem
