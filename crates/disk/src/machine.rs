//! How many cores and how much memory this process may use.
//!
//! Even a command of three milliseconds asks, so each answer is found once, and from as few files as possible.

use std::sync::LazyLock;

/// The default thread count.
pub fn available_threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *THREADS
}

/// The least of the machine's memory, the limits of the process's cgroups, and its own limit on the heap.
#[cfg(target_os = "linux")]
pub(crate) fn available_memory() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    static MEMORY: LazyLock<Option<u64>> = LazyLock::new(|| {
        let machine = rustix::system::sysinfo();
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let installed = machine.totalram as u64 * u64::from(machine.mem_unit);
        let limits =
            [Some(installed), cgroup_limit(&groups, "/sys/fs/cgroup".as_ref()), getrlimit(Resource::Data).current];
        limits.into_iter().flatten().min()
    });
    *MEMORY
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn available_memory() -> Option<u64> {
    None
}

/// `groups` is the text of `/proc/self/cgroup`. A group is also held to the limits of those above it.
#[cfg(target_os = "linux")]
fn cgroup_limit(groups: &str, mount: &std::path::Path) -> Option<u64> {
    let has_memory = |controllers: &str| controllers.split(',').any(|controller| controller == "memory");
    let groups = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let (root, file, group) = match groups.clone().find(|(controllers, _)| has_memory(controllers)) {
        Some((_, group)) => (mount.join("memory"), "memory.limit_in_bytes", group),
        None => (mount.to_owned(), "memory.max", { groups }.find(|(controllers, _)| controllers.is_empty())?.1),
    };
    let limit_of = |group| std::fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
    std::path::Path::new(group).ancestors().filter_map(limit_of).min()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_a_process_counts() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("jobs/memory.max", "4000\n"),
            ("jobs/7/memory.max", "max\n"),
            ("jobs/7/step/memory.max", "9000\n"),
            ("free/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = mount.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(cgroup_limit("0::/jobs/7/step\n", mount.path()), Some(4000));
        assert_eq!(cgroup_limit("0::/free\n", mount.path()), None);
        // A container of the first version sees its own group as the root, under the name that it has outside.
        assert_eq!(cgroup_limit("5:cpu:/\n4:memory:/docker/abc\n0::/jobs\n", mount.path()), Some(3000));
    }
}
