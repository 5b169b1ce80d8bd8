# shellcheck shell=bash
rename_service puppetserver puppetmaster

# Amazon Linux's Puppet predates environments: its manifests and modules lie directly in /etc/puppet.
production=/etc/puppet/code/environments/production
mkdir -p "$production" /etc/puppet/{manifests,modules}
for folder in manifests modules; do ln -sfn "/etc/puppet/$folder" "$production/$folder"; done

# Debian sizes the server for a fleet, where the Ruby one that it replaces starts quickly and fits a small instance.
sed -i 's/-Xms1g -Xmx1g/-Xmx768m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC/' /etc/default/puppetserver
echo 'jruby-puppet.max-active-instances: 1' >/etc/puppet/puppetserver/conf.d/stand-in.conf
# On a busy host the JVM outlasts Debian's five minutes. The template's own time-out is the one that counts.
sed -i 's/^TimeoutStartSec=.*/TimeoutStartSec=infinity/' "$UNITS/puppetmaster.service"
