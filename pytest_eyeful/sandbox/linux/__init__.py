"""The native sandbox's supervisor. It starts for every job, so it imports little."""

# Never all of /proc: it holds the environment of pytest.
MACHINE_FACTS = (
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg"),
    *("/proc/version", "/proc/filesystems", "/proc/sys/vm", "/sys/devices/system/cpu"),
    *("/sys/fs/cgroup", "/sys/kernel/mm"),
)
