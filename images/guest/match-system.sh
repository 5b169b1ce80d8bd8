#!/bin/bash
# Gives a guest what its real image has, and takes away what that lacks, going by /etc/stackyard/facts.
set -euo pipefail
shopt -s nullglob
# shellcheck source=/dev/null
source /etc/stackyard/facts
bin=/opt/stackyard/bin

add_helpers() {
  # shellcheck disable=SC2086 # A list of folders.
  "$bin/install-helpers" $HELPER_FOLDERS >/dev/null
  install -m 644 /opt/stackyard/cfn-hup.service /usr/lib/systemd/system/
  if [[ -e /usr/bin/ec2-metadata ]]; then ln -sf /usr/bin/ec2-metadata /opt/aws/bin/; fi
  # An unknown image may have got them from pip.
  if [[ ! $DISTRIBUTION ]]; then
    for name in ubuntu redhat; do install -D installers/aws-cfn-bootstrap-2.0/init/ubuntu/cfn-hup "/usr/local/init/$name/cfn-hup"; done
  fi
}

# The package manager forgets the AWS CLI and its files stay, so that any of its installers can bring it back offline.
hide_aws_cli() {
  [[ -e /var/lib/dpkg/info/awscli.list ]] || return 0
  rm -f /var/lib/dpkg/info/awscli.{prerm,postrm} /usr/bin/aws{,_completer}
  rm -rf /usr/lib/python3/dist-packages/awscli-*-info
  : >/var/lib/dpkg/info/awscli.list
  dpkg --purge awscli >/dev/null
  # Otherwise `apt autoremove` would take the libraries that it needs.
  rm -f /var/lib/apt/extended_states
}

set_up_python() {
  local folder
  mkdir -p /opt/stackyard/wheels /etc/xdg/pip
  python3 -B installers/aws-cfn-bootstrap-2.0/wheels.py /opt/stackyard/wheels
  [[ -e $bin/aws ]] || rm /opt/stackyard/wheels/awscli-*
  printf '[global]\nfind-links = /opt/stackyard/wheels\n' >/etc/xdg/pip/pip.conf
  if [[ ! $GUARDS_SYSTEM_PYTHON ]]; then
    rm -f /usr/lib/python3*/EXTERNALLY-MANAGED
    echo 'path-exclude=/usr/lib/python3*/EXTERNALLY-MANAGED' >/etc/dpkg/dpkg.cfg.d/stackyard-python
  fi
  if [[ $HAS_EASY_INSTALL ]]; then
    for folder in "$bin" /usr/bin; do [[ -e $folder/easy_install ]] || ln -s "$bin/python-installer" "$folder/easy_install"; done
    for name in easy_install3 easy_install-3; do ln -sf "$bin/python-installer" "/usr/local/sbin/$name"; done
    for folder in /usr/local/lib/python3*/dist-packages; do cp guest/easy_install.py "$folder"; done
  fi
}

add_snap() {
  local path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin
  ln -s "$bin/snap" /usr/local/bin/
  printf '[Manager]\nDefaultEnvironment=PATH=%s\n' "$path" >/etc/systemd/system.conf.d/snap.conf
  echo "Defaults secure_path=\"$path\"" | install -m 440 /dev/stdin /etc/sudoers.d/snap
  # shellcheck disable=SC2016 # The login shell expands it.
  echo 'export PATH="$PATH:/snap/bin"' >/etc/profile.d/snap.sh
}

if [[ -e /usr/bin/aws ]]; then cp -L /usr/bin/aws "$bin/aws"; fi
if [[ -d stand-in || " $LACKS " == *' awscli '* ]]; then hide_aws_cli; fi
if [[ $HELPER_FOLDERS ]]; then add_helpers; fi
if command -v python3 >/dev/null; then set_up_python; fi
if [[ $DISTRIBUTION == ubuntu ]]; then add_snap; fi

if [[ -d stand-in ]]; then
  bash stand-in/configure.sh
elif [[ -x /usr/bin/apt-get ]]; then
  for name in $REFUSED_PACKAGES; do
    printf 'Package: %s\nPin: version *\nPin-Priority: -1\n\n' "$name" >>/etc/apt/preferences.d/stackyard
  done
else
  # A package stays if another needs it.
  for name in $LACKS; do rpm --erase "$name" 2>/dev/null || true; done
  # These have no work in a guest. A template may still start them, and chronyd must then leave the host's clock alone.
  for name in chronyd gssproxy nfs-client.target rpcbind{,.socket}; do
    systemctl --quiet disable "$name" 2>/dev/null || true
  done
  if [[ -e /etc/sysconfig/chronyd ]]; then echo 'OPTIONS="-x"' >/etc/sysconfig/chronyd; fi
fi
# Ubuntu has the agent as a snap.
if [[ $HAS_SSM_AGENT && $DISTRIBUTION == ubuntu ]]; then
  "$bin/install-ssm-agent" install snap.amazon-ssm-agent.amazon-ssm-agent
elif [[ $HAS_SSM_AGENT ]]; then
  "$bin/install-ssm-agent"
fi
"$bin/wrap-pip"
