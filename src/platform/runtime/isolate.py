"""Runs a command that sees only its module, the system's programs and a /tmp of its own.

usage: isolate.py CELL COMMAND...   where CELL is JSON with the folders root, module, runtime, exchange and hidden.
"""

import ctypes
import json
import os
import signal
import sys

NEW_MOUNTS, NEW_IPC, NEW_USER, NEW_PIDS = 0x20000, 0x8000000, 0x10000000, 0x20000000
READ_ONLY, NO_SETUID, NO_DEVICES, NO_EXEC, REMOUNT = 1, 2, 4, 8, 32
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
SET_DEATH_SIGNAL, DROP_BOUNDING, NO_NEW_PRIVILEGES = 1, 24, 38
CAPABILITIES_V3 = 0x20080522

SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs"]
DEVICES = ["/dev/null", "/dev/urandom"]
LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
TMP_SIZE = "256m"

libc = ctypes.CDLL(None, use_errno=True)


def call(name, *arguments):
    words = [ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments]
    if getattr(libc, name)(*[os.fsencode(each) if isinstance(each, str) else each for each in words]) != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")


def leave_namespaces():
    """Takes SYS_ADMIN, or else a kernel that lets anyone make a user namespace."""
    try:
        call("unshare", NEW_MOUNTS | NEW_IPC | NEW_PIDS)
    except PermissionError:
        user, group = os.geteuid(), os.getegid()
        call("unshare", NEW_USER | NEW_MOUNTS | NEW_IPC | NEW_PIDS)
        for name, text in [("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")]:
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)


def empty(target, options):
    os.makedirs(target, exist_ok=True)
    call("mount", "tmpfs", target, "tmpfs", NO_SETUID | NO_DEVICES, options)


def seal(target):
    # In a user namespace the kernel refuses a remount that would clear one of these.
    kept = os.statvfs(target).f_flag & (NO_DEVICES | NO_EXEC)
    call("mount", None, target, None, REMOUNT | BIND | READ_ONLY | NO_SETUID | kept, None)


def show(source, target, writable=False):
    os.makedirs(target if os.path.isdir(source) else os.path.dirname(target), exist_ok=True)
    if not os.path.exists(target):
        open(target, "x").close()
    call("mount", source, target, None, BIND | RECURSIVE, None)
    if writable:
        return
    with open("/proc/self/mountinfo", "rb") as mounts:
        points = [os.fsdecode(line.split()[4].decode("unicode_escape").encode("latin-1")) for line in mounts]
    for point in points:
        if (point + "/").startswith(target + "/") and os.path.exists(point):
            seal(point)


def furnish(cell):
    root = os.path.realpath(cell["root"])
    call("mount", None, "/", None, RECURSIVE | PRIVATE, None)
    empty(root, "mode=755")
    for path in SYSTEM:
        if os.path.islink(path) and os.path.dirname(path) == "/":
            os.symlink(os.readlink(path), root + path)
        elif os.path.exists(path):
            show(path, root + path)
    for path in map(os.path.realpath, cell["hidden"]):
        if path != "/" and os.path.isdir(root + path):
            empty(root + path, "mode=755,size=1m")
    empty(root + "/tmp", f"mode=1777,size={TMP_SIZE}")
    for path in DEVICES:
        show(path, root + path, writable=True)
    for name, target in LINKS.items():
        os.symlink(target, f"{root}/dev/{name}")
    show(cell["runtime"] + "/shell_lib.sh", root + "/deckhouse/shell_lib.sh")
    show(cell["runtime"], root + cell["runtime"])
    show(cell["module"], root + cell["module"])
    show(cell["exchange"], root + cell["exchange"], writable=True)
    os.mkdir(root + "/proc")
    try:
        call("mount", "proc", root + "/proc", "proc", READ_ONLY | NO_SETUID | NO_DEVICES | NO_EXEC, None)
    except PermissionError:
        pass  # A container's user namespace may not mount it, and most hooks do without.
    seal(root)
    here = os.getcwd()
    # Inside a chroot the kernel also refuses new user namespaces, which would bring the capabilities back.
    os.chroot(root)
    os.chdir(here)


def drop_privileges():
    for capability in range(64):
        libc.prctl(DROP_BOUNDING, ctypes.c_ulong(capability), 0, 0, 0)
    call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call("capset", (ctypes.c_uint32 * 2)(CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)())


def main(cell, command):
    try:
        leave_namespaces()
        child = os.fork()
        if child:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            sys.exit(status if status >= 0 else 128 - status)
        furnish(cell)
        drop_privileges()
        call("prctl", SET_DEATH_SIGNAL, int(signal.SIGKILL), 0, 0, 0)
    except OSError as error:
        sys.exit(f"cannot isolate the hook, which takes the capabilities SYS_ADMIN and SYS_CHROOT: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"cannot start {command[0]}, or the interpreter in its first line: {error.strerror}")


main(json.loads(sys.argv[1]), sys.argv[2:])
