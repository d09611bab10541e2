"""seccomp: no network, and none of the ways to change a file or a process that Landlock leaves open."""

import errno
import fcntl
import os
import socket
import termios

import pyseccomp
from pyseccomp import MASKED_EQ, NE, Arg

_REFUSED = (
    # Every kind of socket, since a mounted Unix socket is a way out too; io_uring can open them unseen.
    "socket io_uring_setup "
    # Landlock does not cover a file's mode, owner, times or attributes, nor truncation before Linux 6.2.
    "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat truncate "
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr "
    # Other processes of the same user, and what is shared with them or outlives us.
    "ptrace process_vm_readv process_vm_writev pidfd_getfd pidfd_send_signal keyctl add_key request_key "
    "shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink "
    "setpriority ioprio_set sched_setaffinity sched_setattr sched_setparam sched_setscheduler "
    # A watch would give the names of the user's files, and the supervisor can't see a memory file's size.
    "inotify_add_watch fanotify_mark memfd_create memfd_secret "
    # New namespaces, and the kernel's widest attack surfaces.
    "unshare setns mount bpf perf_event_open userfaultfd"
)
_NEWER_THAN_LIBSECCOMP = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}
_SET_FILE_FLAGS = (0x40086602, 0x401C5820)
_SET_SIGNAL_OWNER = (0x8901, 0x8902)
_F_SETOWN_EX = 15
_CLONE_NEWUSER = 0x10000000
_INT = 0xFFFFFFFF


def restrict() -> None:
    """Install the filter, and set no-new-privileges. A call through another architecture's table is fatal."""
    refuse = pyseccomp.ERRNO(errno.EPERM)
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in (*_REFUSED.split(), *_NEWER_THAN_LIBSECCOMP.values()):
        rules.add_rule(refuse, call)
    # A filter can't read these two calls' flags. Told that they don't exist, libc uses the older ones.
    for call in ("clone3", "openat2"):
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
    rules.add_rule(refuse, "clone", Arg(0, MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER))
    # O_TRUNC also empties a file that is opened only to be read.
    for call, flags in (("open", 1), ("openat", 2)):
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            rules.add_rule(refuse, call, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC))
    # A connected pair reaches nothing else, unless it is one of datagrams, which can be readdressed.
    rules.add_rule(refuse, "socketpair", Arg(0, NE, socket.AF_UNIX))
    for datagrams in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        rules.add_rule(refuse, "socketpair", Arg(1, MASKED_EQ, 0xF, datagrams))
    for request in (termios.TIOCSTI, *_SET_FILE_FLAGS, *_SET_SIGNAL_OWNER):
        rules.add_rule(refuse, "ioctl", Arg(1, MASKED_EQ, _INT, request))
    rules.add_rule(refuse, "prlimit64", Arg(0, NE, 0), Arg(2, NE, 0))
    # Before Linux 6.12 Landlock lets signals through; the supervisor at least must outlive the team.
    for call in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
        for target in (os.getppid(), -os.getppid(), -1):
            rules.add_rule(refuse, call, Arg(0, MASKED_EQ, _INT, target & _INT))
    for command in (fcntl.F_SETOWN, _F_SETOWN_EX):
        rules.add_rule(refuse, "fcntl", Arg(1, MASKED_EQ, _INT, command))
    rules.load()
