import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openImageLab } from '../support/image-lab.ts';

let lab;
beforeAll(async () => {
  lab = await openImageLab();
});
afterAll(() => lab?.close());

describe('a web server that is installed piece by piece, on the stand-in for any Amazon Linux', () => {
  let guest;
  beforeAll(async () => {
    guest = await lab.boot({ family: 'stand-in' });
  });

  test('Apache is installed stopped and disabled, and answers 403 until it has a page', async () => {
    await guest.sh('yum -y install httpd');
    expect((await guest.run('service httpd status')).status).toBe(3);
    expect((await guest.run('chkconfig httpd')).status).toBe(1);
    const status = await guest.sh('systemctl enable --now httpd; curl -so /dev/null -w "%{http_code}" localhost');
    expect(status).toBe('403');
  });

  test('PHP that is installed later runs in Apache, as apache, with conf.d and php.ini read', async () => {
    const page = await guest.sh(`yum -qy install php php-mysql mysql-server
      echo 'SetEnv GREETING hello' >/etc/httpd/conf.d/greeting.conf
      echo 'memory_limit = 77M' >>/etc/php.ini
      echo '<?= exec("id -un"), " ", getenv("GREETING"), " ", ini_get("memory_limit");' >/var/www/html/index.php
      service httpd restart; curl -s localhost`);
    expect(page).toBe('apache hello 77M');
  });

  test('PHP has no OPcache until it is asked for', async () => {
    expect(await guest.sh('php -m')).not.toContain('OPcache');
    expect(await guest.sh('yum -qy install php-opcache; php -m')).toContain('OPcache');
  });

  test("MySQL's root has no password at first, and then only the one that was set", async () => {
    await guest.sh('service mysqld start; mysqladmin -u root password right');
    expect((await guest.run('mysql -u root --password=wrong')).stderr).toContain('Access denied');
    expect((await guest.run('mysql -u root')).stderr).toContain('Access denied');
    expect(await guest.sh(`php -r 'echo (new mysqli("localhost", "root", "right"))->ping();'`)).toBe('1');
  });

  test('removing a package removes its service', async () => {
    await guest.sh('yum -y remove httpd; ! rpm -q httpd');
    expect((await guest.run('service httpd start')).stderr).toContain('unrecognized service');
  });
});

test('the stand-in for Amazon Linux 2 has only what that release has', async () => {
  const guest = await lab.boot({ family: 'stand-in', release: '2' });
  for (const script of ['yum -y install mysql-server', 'yum -y install nginx', 'command -v dnf']) {
    expect({ script, ...(await guest.run(script)) }).toMatchObject({ status: 1 });
  }
  const page = await guest.sh(`amazon-linux-extras install -y nginx1 >/dev/null
    echo hello >/usr/share/nginx/html/index.html; systemctl start nginx; curl -s localhost`);
  expect(page).toBe('hello');
});
