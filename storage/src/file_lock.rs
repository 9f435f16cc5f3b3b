//! Exclusive locks between processes.
//!
//! Some file systems, such as Lustre without the `flock` mount option, have no locks. A lock is
//! then granted without excluding other processes, so that a single run still works.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::error::{Result, WithPath};

/// A lock on a dedicated file, which is created on acquisition and removed on drop. A file left
/// by a killed process is unlocked, so the next holder reuses and removes it.
pub struct FileLock {
    path: PathBuf,
    _file: File,
}

impl FileLock {
    /// Blocks until no other holder remains.
    pub fn acquire(path: impl AsRef<Path>) -> Result<Self> {
        let lock =
            Self::acquire_with(path.as_ref(), |file| file.lock().map_err(TryLockError::Error));
        Ok(lock?.expect("a blocking lock never returns WouldBlock"))
    }

    /// Returns `None` if there is another holder.
    pub fn try_acquire(path: impl AsRef<Path>) -> Result<Option<Self>> {
        Self::acquire_with(path.as_ref(), File::try_lock)
    }

    fn acquire_with(path: &Path, lock: LockFunction) -> Result<Option<Self>> {
        let file = open_locked(path, lock).with_path(path)?;
        Ok(file.map(|file| Self { path: path.into(), _file: file }))
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Removed before it is unlocked, so that a waiting process detects the removal.
        let _ = fs::remove_file(&self.path);
    }
}

type LockFunction = fn(&File) -> Result<(), TryLockError>;

/// Opens or creates `path` and applies `lock`. Returns `None` if there is another holder.
pub(crate) fn open_locked(path: &Path, lock: LockFunction) -> io::Result<Option<File>> {
    loop {
        // Windows cannot lock an append-only handle, and NFS needs a writable one.
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        match lock(&file) {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) if is_unsupported(&error) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        // The previous holder may have removed the file between the open and the lock.
        match Handle::from_path(path) {
            Ok(current) if current == Handle::from_file(file.try_clone()?)? => {
                return Ok(Some(file));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}

/// Whether a lock failed because the file system has none.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        // Linux' internal ENOTSUPP, which some network file systems return to user space.
        let kernel_unsupported = Errno::from_raw_os_error(524);
        let codes = [Errno::NOLCK, Errno::NOTSUP, Errno::OPNOTSUPP, kernel_unsupported];
        if Errno::from_io_error(error).is_some_and(|code| codes.contains(&code)) {
            return true;
        }
    }
    error.kind() == io::ErrorKind::Unsupported
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holders_exclude_each_other_and_leave_no_file() {
        let directory = tempfile::tempdir().unwrap();
        let [lock_path, counter_path] = ["lock", "counter"].map(|name| directory.path().join(name));
        fs::write(&counter_path, "0").unwrap();
        let increment = || {
            let _lock = FileLock::acquire(&lock_path).unwrap();
            assert!(FileLock::try_acquire(&lock_path).unwrap().is_none());
            let count: u32 = fs::read_to_string(&counter_path).unwrap().parse().unwrap();
            std::thread::yield_now();
            fs::write(&counter_path, (count + 1).to_string()).unwrap();
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..25).for_each(|_| increment()));
            }
        });
        assert_eq!(fs::read_to_string(&counter_path).unwrap(), "100");
        assert!(!lock_path.exists());
    }

    #[test]
    #[cfg(unix)]
    fn a_file_system_without_locks_is_accepted_but_other_errors_are_not() {
        use rustix::io::Errno;
        let directory = tempfile::tempdir().unwrap();
        let acquire = |lock| FileLock::acquire_with(&directory.path().join("lock"), lock);
        assert!(acquire(|_| Err(TryLockError::Error(Errno::NOSYS.into()))).unwrap().is_some());
        assert!(acquire(|_| Err(TryLockError::Error(Errno::NOLCK.into()))).unwrap().is_some());
        assert!(acquire(|_| Err(TryLockError::Error(Errno::NOTSUP.into()))).unwrap().is_some());
        assert!(acquire(|_| Err(TryLockError::Error(Errno::IO.into()))).is_err());
    }
}
