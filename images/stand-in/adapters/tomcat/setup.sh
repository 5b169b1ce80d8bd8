# shellcheck shell=bash
# tomcat:NAME, where the name is that of the service and its folders.
rename_service tomcat10 "$1"
for folder in /etc /var/lib /var/log /usr/share; do ln -sfn tomcat10 "$folder/$1"; done
for folder in webapps conf logs; do ln -sfn "/var/lib/tomcat10/$folder" "/usr/share/tomcat10/$folder"; done
