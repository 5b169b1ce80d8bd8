"""Imports cloud-init before the machine is saved, and later forks a copy for each stage that stage.py asks for.

Under emulation, the imports take longer than the stages' own work.
"""

import array
import gc
import importlib
import logging
import os
import pkgutil
import socket
import sys
import traceback

SOCKET = "/run/stackyard-preload.sock"


def import_cloud_init():
    import cloudinit.cmd.main
    import cloudinit.config

    modules = ["cloudinit.config." + each.name for each in pkgutil.iter_modules(cloudinit.config.__path__)]
    modules += ["cloudinit.distros." + name for name in ("amazon", "debian", "ubuntu")]
    modules += ["cloudinit.mergers.m_" + name for name in ("dict", "list", "str")]
    for name in modules + ["cloudinit.sources.DataSourceStackyard", "encodings.idna", "jsonschema", "netrc"]:
        try:
            importlib.import_module(name)
        except ImportError:
            pass
    return cloudinit.cmd.main.main


def proc_file(pid, name):
    with open("/proc/%s/%s" % (pid, name), "rb") as file:
        return os.fsdecode(file.read())


def swap_cgroups(other):
    """The stage then runs in its own service, where the one who asked would only be mistaken for a part of it."""
    ours, theirs = (proc_file(pid, "cgroup").strip().split("::")[-1] for pid in ("self", other))
    for pid, cgroup in ((os.getpid(), theirs), (other, ours)):
        with open("/sys/fs/cgroup%s/cgroup.procs" % cgroup, "w") as file:
            file.write(str(pid))


def run_stage(main, asker, arguments, streams):
    swap_cgroups(asker)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(each.split("=", 1) for each in proc_file(asker, "environ").split("\0") if each)
    sys.argv = ["/usr/bin/cloud-init", *arguments]
    try:
        return main() or 0
    except SystemExit as ending:
        return ending.code or 0
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        logging.shutdown()
        sys.stdout.flush()
        sys.stderr.flush()


def serve(main, listener):
    arguments = []
    while "--mode=final" not in arguments:
        connection, _ = listener.accept()
        message, [(_, _, packed)], _, _ = connection.recvmsg(1024, socket.CMSG_SPACE(12))
        asker, *arguments = message.decode().split()
        streams = array.array("i", packed)
        child = os.fork()
        if child == 0:
            os._exit(run_stage(main, asker, arguments, streams))
        for stream in streams:
            os.close(stream)
        connection.send(b"1" if os.waitpid(child, 0)[1] else b"0")
        connection.close()
    os.unlink(SOCKET)
    os._exit(0)


def announce():
    """images/machine/save.sh waits for this line."""
    os.sync()
    with open("/dev/kmsg", "w") as console:
        console.write("<0>stackyard: ready to be saved\n")


if os.path.exists("/usr/lib/systemd/system/cloud-init-main.service"):
    announce()
else:
    cloud_init = import_cloud_init()
    gc.freeze()
    server = socket.socket(socket.AF_UNIX)
    server.bind(SOCKET)
    server.listen(1)
    announce()
    serve(cloud_init, server)
