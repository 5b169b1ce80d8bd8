# shellcheck shell=bash
add_user nginx /var/lib/nginx
if grep -q '^user www-data;' /etc/nginx/nginx.conf; then rm /etc/nginx/nginx.conf; fi
rm -rf /etc/nginx/sites-enabled/default /etc/nginx/sites-available/default /var/www/html/index.nginx-debian.html
find /etc/nginx -maxdepth 1 -name 'sites-*' -empty -delete
add_files
mkdir -p /etc/nginx/default.d
announce_service nginx
