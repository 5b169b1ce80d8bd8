# shellcheck shell=bash
mkdir -p /etc/vsftpd /var/ftp/pub
mv -n /etc/vsftpd.conf /etc/vsftpd/vsftpd.conf
ln -sf vsftpd/vsftpd.conf /etc/vsftpd.conf
announce_service vsftpd
