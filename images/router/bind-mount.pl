# Mounts a folder of a file store in a guest, or unmounts one. Node.js cannot make these system calls.
#   bind-mount.pl mount STORE_PID GUEST_PID TARGET rw|ro FOLDER [ROOT [UID GID MODE]]
#   bind-mount.pl umount STORE_PID GUEST_PID TARGET busy|lazy
# Paths come from guests. Each is resolved only after our root has become the file store or the guest, and no program
# or module is loaded from then on.
use strict;
use warnings;
use Config;
use Fcntl qw(O_RDONLY O_DIRECTORY);

my $SETNS = $Config{archname} =~ /^aarch64/ ? 268 : 308;
my $UMOUNT = $Config{archname} =~ /^aarch64/ ? 39 : 166;
my ($OPEN_TREE, $MOVE_MOUNT, $MOUNT_SETATTR) = (428, 429, 442);
my ($AT_FDCWD, $AT_EMPTY_PATH, $CLONE_NEWNS) = (-100, 0x1000, 0x20000);
my ($OPEN_TREE_CLONE, $MOVE_MOUNT_EMPTY_PATHS, $MOUNT_ATTR_RDONLY) = (1, 0x4 | 0x40, 1);
my ($MNT_DETACH, $UMOUNT_NOFOLLOW) = (2, 8);

my ($action, $store_pid, $guest_pid, $target, $how, $folder, $root, @creation) = @ARGV;
open my $store, '<', "/proc/$store_pid/ns/mnt" or die "the file store has ended\n";
open my $guest, '<', "/proc/$guest_pid/ns/mnt" or die "the instance has ended\n";

sub enter {
  syscall($SETNS, fileno shift, $CLONE_NEWNS) == 0 or die "setns: $!\n";
}

sub confine {
  my ($path) = @_;
  chroot $path and chdir '/' or die "mounting $path failed, reason given by server: $!\n";
}

# An access point's root is made when it is first mounted.
sub create {
  my ($path, $uid, $gid, $mode) = @_;
  my $made = '';
  for my $name (grep { length } split m{/}, $path) {
    mkdir($made .= "/$name") or next;
    chown $uid, $gid, $made;
    chmod oct $mode, $made;
  }
}

sub mount {
  my ($here, $none) = ('.', '');
  create($root, @creation) if @creation;
  confine($root) if defined $root;
  chdir $folder or die "mounting $folder failed, reason given by server: $!\n";
  my $tree = syscall($OPEN_TREE, $AT_FDCWD, $here, $OPEN_TREE_CLONE);
  $tree >= 0 or die "open_tree: $!\n";
  if ($how eq 'ro') {
    my $attributes = pack 'Q4', $MOUNT_ATTR_RDONLY, 0, 0, 0;
    syscall($MOUNT_SETATTR, $tree, $none, $AT_EMPTY_PATH, $attributes, length $attributes) == 0 or die "ro: $!\n";
  }
  enter($guest);
  sysopen my $point, $target, O_RDONLY | O_DIRECTORY or die "mount point $target: $!\n";
  syscall($MOVE_MOUNT, $tree, $none, fileno $point, $none, $MOVE_MOUNT_EMPTY_PATHS) == 0 or die "$target: $!\n";
}

# Only what is on the file store's device, since other mounts hide parts of /proc and /sys from the guest. With the
# parent as our working folder the name cannot be swapped for another mount: mount points cannot be renamed.
sub unmount {
  my $device = (stat '/')[0];
  my ($parent, $name) = $target =~ m{^(.*/)([^/]+)\z}s;
  enter($guest);
  defined $name and $name !~ /^\.\.?\z/ and chdir $parent and lstat $name and -d _ and (lstat _)[0] == $device
    or die "$target: not mounted.\n";
  return if syscall($UMOUNT, $name, $UMOUNT_NOFOLLOW | ($how eq 'lazy' ? $MNT_DETACH : 0)) == 0;
  die "$target: " . ($! == 16 ? 'target is busy' : 'not mounted') . ".\n";
}

enter($store);
confine('/srv/files');
$action eq 'mount' ? mount() : unmount();
