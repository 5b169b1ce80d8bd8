import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openImageLab } from '../support/image-lab.ts';

let lab;
beforeAll(async () => {
  lab = await openImageLab();
});
afterAll(() => lab?.close());

/** Some services answer a moment after their start has returned. */
const GET = 'curl -fsS --retry 60 --retry-delay 1 --retry-all-errors';

/** Each use is a name, a script as a template would have it, and the last lines that it prints. */
function usesOf(release, uses) {
  describe.concurrent(`as release ${release}`, () => {
    let guest;
    beforeAll(async () => {
      guest = await lab.boot({ family: 'stand-in', release });
    });
    test.sequential.each(uses)('%s', async (_, script, expected) => {
      const lines = (await guest.sh(`cd /tmp\n${script}`)).split('\n');
      expect(lines.slice(-expected.length)).toEqual(expected);
    });
  });
}

usesOf('1', [
  [
    'what it ships with',
    `service iptables stop; chkconfig ip6tables off; service ntpd restart; service network restart
    /etc/init.d/sendmail restart; ! test -e /etc/debian_version; cut -c -32 /etc/system-release; restart amazon-ssm-agent`,
    ['Amazon Linux AMI release 2018.03', 'amazon-ssm-agent start/running'],
  ],
  [
    'EPEL, turned on in its file',
    `if yum -y install figlet; then exit 1; fi
    sed -i s/enabled=0/enabled=1/ /etc/yum.repos.d/epel.repo; yum -qy install figlet; which figlet`,
    ['/usr/bin/figlet'],
  ],
  [
    'LAMP from package groups, with accounts changed as in MySQL 5',
    `yum -qy groupinstall 'Web Server' 'MySQL Database' 'PHP Support'; yum -qy install php-mysql
    service mysqld start
    mysql -e "UPDATE mysql.user SET Password = PASSWORD('second') WHERE User = 'root';
      DELETE FROM mysql.user WHERE User = ''; FLUSH PRIVILEGES"
    mysql -psecond -e "CREATE DATABASE app; GRANT ALL ON app.* TO app@localhost IDENTIFIED BY 'third';
      CREATE USER other IDENTIFIED BY 'a'; ALTER USER other IDENTIFIED BY 'b'; SET PASSWORD FOR other = PASSWORD('c')"
    echo '<?= (new mysqli("localhost", "app", "third", "app"))->query("SELECT USER()")->fetch_row()[0], "\n";' \
      >/var/www/html/index.php
    service httpd start; service mysqld restart; ${GET} localhost; mysql -uother -pc -Ne 'SELECT 1'`,
    ['app@localhost', '1'],
  ],
  [
    "PHP 5's mysql functions",
    `cat >/var/www/html/index.php <<'END'
<?php
if (!@mysql_connect('localhost', 'app', 'wrong')) echo mysql_errno(), "\\n";
mysql_connect('localhost:3306', 'app', 'third') && mysql_select_db('app') or die(mysql_error());
mysql_query('SELECT * FROM absent') or print(mysql_errno() . "\\n");
$result = mysql_query("SELECT '" . mysql_real_escape_string("it's") . "' AS word");
while ($row = mysql_fetch_assoc($result)) echo $row['word'], "\\n";
echo mysql_close() ? 'closed' : 'open', "\\n";
END
    ${GET} localhost`,
    ['1045', '1146', "it's", 'closed'],
  ],
  ['a banner to replace', 'rm /etc/update-motd.d/30-banner; update-motd; echo replaced', ['replaced']],
  [
    'PostgreSQL, in a folder with its version',
    `yum -qy install postgresql96-server; service postgresql96 initdb
    sed -i 's/ident$/md5/' /var/lib/pgsql96/data/pg_hba.conf; service postgresql96 start
    sudo -u postgres psql -c "CREATE USER app PASSWORD 'secret'"
    PGPASSWORD=secret psql -h 127.0.0.1 -U app -Atc 'SELECT user' postgres`,
    ['app'],
  ],
  [
    'a newer Java in the place of the older',
    `yum -qy install java-1.7.0-openjdk java-1.8.0; yum -qy remove java-1.7.0-openjdk
    alternatives --set java /usr/lib/jvm/jre-1.8.0-openjdk.$HOSTTYPE/bin/java
    /usr/lib/jvm/jre/bin/java -version; java -version; rpm -q --qf '%{NAME}\n' java-1.7.0-openjdk java-1.8.0 || true`,
    ['package java-1.7.0-openjdk is not installed', 'java-1.8.0'],
  ],
  [
    'Python by its versions',
    `yum -qy install python36 python36-pip; pip-3.6 --version; python36 -V; echo served >page
    python -m SimpleHTTPServer 8000 >/dev/null 2>&1 & ${GET} localhost:8000/page; kill $!`,
    ['served'],
  ],
  [
    'cron, from files that are written into its folders',
    `echo '* * * * * id -un >/tmp/from-spool' >>/var/spool/cron/ec2-user
    echo '* * * * * root id -un >/tmp/from-dotted' >/etc/cron.d/job.cron
    for _ in {1..200}; do [[ -s from-spool && -s from-dotted ]] || sleep 1; done
    cat from-spool from-dotted; echo '@daily true' | sudo -u ec2-user crontab -; sudo -u ec2-user crontab -l`,
    ['ec2-user', 'root', '@daily true'],
  ],
]);

usesOf('2', [
  [
    "RPM files in cfn-init: an agent's is installed, and one that cannot be had is not skipped",
    `init() { echo '{"AWS::CloudFormation::Init":{"config":{"packages":{"rpm":{"a":"https://example.com/'$1'"}}}}}' | cfn-init - 2>&1; }
    init amazon-cloudwatch-agent.rpm; chkconfig amazon-cloudwatch-agent on
    init tool-1.2-3.x86_64.rpm | grep -o -m1 'Could not successfully install'`,
    ['Could not successfully install'],
  ],
  [
    'what it ships with',
    `sed -i 's/^PasswordAuthentication no/PasswordAuthentication yes/' /etc/ssh/sshd_config; systemctl restart sshd
    timedatectl set-timezone Asia/Tokyo; localectl set-locale LANG=ja_JP.utf8; systemctl restart chronyd crond rsyslog
    echo 'export GREETING=hello' >>/home/ec2-user/.bashrc; su - ec2-user -c 'echo \\$GREETING | envsubst'`,
    ['hello'],
  ],
  [
    'MariaDB, secured by blind answers',
    `yum -qy install mariadb-server; systemctl start mariadb
    printf '%s\n' '' y "it's" "it's" y y y y | mysql_secure_installation
    mysql -p"it's" -Ne "SELECT DISTINCT User FROM mysql.user"`,
    ['root'],
  ],
  [
    'Apache with modules',
    `yum -qy install httpd mod_ssl mod_ldap mod_session mod_proxy_html mod_security
    (cd /etc/pki/tls/certs; ./make-dummy-cert localhost.crt); sed -i /^SSLCertificateKeyFile/d /etc/httpd/conf.d/ssl.conf
    yum -qy remove mod_ldap; echo secure >/var/www/html/index.html
    systemctl start httpd; ${GET} -k https://localhost`,
    ['secure'],
  ],
  [
    'HAProxy',
    `amazon-linux-extras install -y haproxy2; sed -i s/:5001/:80/ /etc/haproxy2/haproxy2.cfg
    systemctl enable --now haproxy2; ${GET} localhost:5000`,
    ['secure'],
  ],
  [
    'Squid',
    `yum -qy install squid; chown -R squid:squid /var/log/squid; systemctl start squid; systemctl restart squid
    ${GET} -x "$(hostname -i):3128" "http://$(hostname -i)/"`,
    ['secure'],
  ],
  [
    'Tomcat',
    `yum -qy install tomcat tomcat-webapps; echo '<%= System.getenv("COLOUR") %>' >/usr/share/tomcat/webapps/ROOT/index.jsp
    echo COLOUR=blue >>/etc/tomcat/tomcat.conf; systemctl start tomcat; ${GET} localhost:8080; systemctl stop tomcat`,
    ['blue'],
  ],
  [
    'Redis',
    `amazon-linux-extras install -y redis4.0; sed -i 's/^port .*/port 6400/' /etc/redis.conf
    systemctl start redis; redis-cli -p 6400 ping`,
    ['PONG'],
  ],
  [
    'vsftpd',
    `yum -qy install vsftpd; useradd ann; echo secret | passwd --stdin ann; systemctl start vsftpd
    echo sent | ${GET} -T - ftp://ann:secret@localhost/file; cat /home/ann/file`,
    ['sent'],
  ],
  [
    'BIND',
    `yum -qy install bind bind-utils; echo 'zone "lab.test" { type master; file "lab.zone"; };' >>/etc/named.conf
    printf '%s\n' '$TTL 60' '@ SOA ns root 1 60 60 60 60' '@ NS ns' 'ns A 10.1.2.3' >/var/named/lab.zone
    chown root:named /var/named/lab.zone; named-checkconf /etc/named.conf; systemctl start named
    dig +short @127.0.0.1 ns.lab.test`,
    ['10.1.2.3'],
  ],
  [
    'Postfix',
    `yum -qy install postfix mailx; systemctl restart postfix; echo delivered | mail -s note ec2-user
    for _ in {1..60}; do grep -s delivered /var/spool/mail/ec2-user && break || sleep 1; done`,
    ['delivered'],
  ],
  [
    'Samba',
    `yum -qy install samba samba-client; printf '[pub]\npath = /var/www/html\nguest ok = yes\n' >>/etc/samba/smb.conf
    systemctl start smb; smbclient -N //localhost/pub -c 'get index.html'; cat index.html`,
    ['secure'],
  ],
  [
    'Supervisor',
    `amazon-linux-extras install -y epel; yum -qy install supervisor
    printf '[program:nap]\ncommand=sleep 600\n' >/etc/supervisord.d/nap.ini; systemctl start supervisord
    for _ in {1..60}; do supervisorctl status | grep -o RUNNING && break || sleep 1; done`,
    ['RUNNING'],
  ],
]);

usesOf('any', [
  [
    'firewalld',
    `yum -qy install firewalld; systemctl start firewalld; firewall-cmd --permanent --add-service=http
    firewall-cmd --reload; firewall-cmd --query-service=http; systemctl stop firewalld`,
    ['yes'],
  ],
  [
    "Fedora's WordPress",
    `yum -qy install httpd wordpress mysql-server; systemctl start mysqld.service
    mysql -e "CREATE DATABASE blog; GRANT ALL ON blog.* TO ann@localhost IDENTIFIED BY 'secret'"
    sed -i 's/database_name_here/blog/; s/username_here/ann/; s/password_here/secret/' /etc/wordpress/wp-config.php
    apachectl start; ${GET} -L localhost/wordpress/ | grep -o 'Installation</title>'`,
    ['Installation</title>'],
  ],
]);

usesOf('2023', [
  [
    'no cron until it is installed',
    `if command -v crontab; then exit 1; fi; dnf -qy install cronie; systemctl enable --now crond; systemctl is-active crond`,
    ['active'],
  ],
  ['ec2-metadata', 'ec2-metadata --quiet -i | cut -c -2; ec2-metadata -i | cut -c -15', ['i-', 'instance-id: i-']],
  [
    'nginx with PHP and a stream',
    `dnf -qy install nginx nginx-mod-stream php8.3-fpm; echo '<?= 6 * 7;' >/usr/share/nginx/html/index.php
    echo 'stream { server { listen 81; proxy_pass 127.0.0.1:80; } }' >>/etc/nginx/nginx.conf
    systemctl enable --now nginx; ${GET} localhost:81`,
    ['42'],
  ],
  [
    'MariaDB',
    `dnf -qy install mariadb105-server; systemctl start mariadb; mysql -Ne 'SELECT COUNT(*) > 0 FROM mysql.global_priv'`,
    ['1'],
  ],
  [
    'PostgreSQL',
    `dnf -qy install postgresql15-server; postgresql-setup --initdb; systemctl start postgresql
    sudo -u postgres psql -Atc 'SHOW data_directory'`,
    ['/var/lib/pgsql/data'],
  ],
  [
    'Redis and memcached',
    `dnf -qy install redis6 memcached nc; sed -i 's/^port .*/port 6400/' /etc/redis6/redis6.conf
    sed -i s/11211/11311/ /etc/sysconfig/memcached; systemctl start redis6 memcached; redis6-cli -p 6400 ping
    for _ in {1..60}; do nc -z localhost 11311 && echo listening && break || sleep 1; done`,
    ['PONG', 'listening'],
  ],
  [
    'saved firewall rules',
    `dnf -qy install iptables-services; iptables -A INPUT -p tcp --dport 99 -j DROP; service iptables save
    systemctl restart iptables; iptables -S INPUT`,
    ['-A INPUT -p tcp -m tcp --dport 99 -j DROP'],
  ],
  [
    'a compiler and a library',
    `dnf -qy install gcc make zlib-devel; printf '#include <zlib.h>\nint main() { return !zlibVersion(); }' >z.c
    make -s z LDLIBS=-lz; ./z; echo built`,
    ['built'],
  ],
]);
