"""A system-call filter, as classic BPF: see seccomp(2).

Namespaces hide the host. The filter closes what they leave open: memory that no process is charged for,
sockets that no namespace holds (such as vsock), and kernel interfaces that a strategy has no use for.
"""

import errno
import struct

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""Each one's column in the tables below, and its AUDIT_ARCH value."""

_DENIED = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mount": (165, 40),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "perf_event_open": (298, 241),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "semget": (64, 190),
    "setns": (308, 268),
    "shmget": (29, 194),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
}
_CLONE, _CLONE3, _MMAP, _PRLIMIT, _SOCKET = (56, 220), (435, 435), (9, 222), (302, 261), (41, 198)
_FORKS = ((57, 58), ())

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16
_X32 = 0x40000000
_CLONE_THREAD, _CLONE_NEWUSER = 0x00010000, 0x10000000
_SHARED_ANONYMOUS = 0x21
_AF_UNIX = 1


def compiled(machine: str, *, forks: bool) -> bytes:
    """Without `forks`, the program may start threads but no processes."""
    if machine not in _MACHINES:
        raise OSError(f"there is no system-call filter for {machine} processors")
    column, arch = _MACHINES[machine]
    steps = [
        _step(_LOAD, _ARCH),
        _step(_IF_EQUAL, arch, yes=1),
        _step(_RETURN, _KILL),
        _step(_LOAD, _NUMBER),
        _step(_IF_AT_LEAST, _X32, no=1),
        _step(_RETURN, _KILL),
        *(_deny(numbers[column], errno.EPERM) for numbers in _DENIED.values()),
        # A filter cannot read clone3's flags. On ENOSYS the C library falls back to clone.
        _deny(_CLONE3[column], errno.ENOSYS),
        _deny_if(_CLONE[column], 0, errno.EPERM, mask=_CLONE_NEWUSER, value=_CLONE_NEWUSER),
        _deny_if(_MMAP[column], 3, errno.EPERM, mask=_SHARED_ANONYMOUS, value=_SHARED_ANONYMOUS),
        _deny_if(_PRLIMIT[column], 0, errno.EPERM, value=0, equal=False),
        _deny_if(_SOCKET[column], 0, errno.ENETUNREACH, value=_AF_UNIX, equal=False),
    ]
    if not forks:
        steps += [_deny(number, errno.EAGAIN) for number in _FORKS[column]]
        steps.append(_deny_if(_CLONE[column], 0, errno.EAGAIN, mask=_CLONE_THREAD, value=0))
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _step(code: int, operand: int, yes: int = 0, no: int = 0) -> bytes:
    """`yes` and `no` are the steps to skip after a comparison."""
    return struct.pack("HBBI", code, yes, no, operand)


def _deny(call: int, error: int) -> bytes:
    return _step(_LOAD, _NUMBER) + _step(_IF_EQUAL, call, no=1) + _step(_RETURN, _FAIL | error)


def _deny_if(
    call: int, argument: int, error: int, *, value: int, mask: int = 0xFFFFFFFF, equal: bool = True
) -> bytes:
    return b"".join(
        [
            _step(_LOAD, _NUMBER),
            _step(_IF_EQUAL, call, no=4),
            _step(_LOAD, _ARGUMENTS + 8 * argument),
            _step(_AND, mask),
            _step(_IF_EQUAL, value, yes=int(not equal), no=int(equal)),
            _step(_RETURN, _FAIL | error),
        ]
    )
