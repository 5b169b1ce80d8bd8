# shellcheck shell=bash
# httpd-module:NAME
echo "LoadModule $1_module modules/mod_$1.so" >"/etc/httpd/conf.modules.d/10-$1.conf"
