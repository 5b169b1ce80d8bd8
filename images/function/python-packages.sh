#!/bin/sh
# Installs Python, and those libraries alone that Lambda has. Debian's boto3 would bring others, such as requests, and a
# function that forgot to bundle one would then pass here and fail on AWS.
set -eu
export DEBIAN_FRONTEND=noninteractive

apt-get -q update
apt-get -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install python3 ca-certificates libatomic1
apt-get -q -o APT::Sandbox::User=root download \
  python3-boto3 python3-botocore python3-dateutil python3-jmespath python3-pip python3-s3transfer python3-six python3-urllib3
for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
mv unpacked/usr/lib/python3/dist-packages /var/runtime
# Debian's botocore takes the bases of four exceptions from requests. AWS's own keeps a shell of that library for them.
sed -Ei '/^import requests$/d; s/^from requests.packages import/import/; s/requests\.exceptions\.\w+/OSError/' \
  /var/runtime/botocore/exceptions.py
mkdir -p /var/runtime/botocore/vendored/requests
python3 -m compileall -q /var/runtime
PYTHONPATH=/var/runtime python3 -c 'import boto3; boto3.client("sts", region_name="us-east-1"); print("boto3", boto3.__version__)'

# Scripts in layers name the interpreter by these paths.
mkdir -p /var/lang/bin
for name in python python3 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14; do
  ln -s /usr/bin/python3 "/var/lang/bin/$name"
done
install unpacked/usr/bin/pip unpacked/usr/bin/pip3 /var/lang/bin
apt-get clean
rm -rf /var/lib/apt/lists/*
