package cache

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/phenoloom/phenoloom/internal/filelock"
)

// The operating system releases these file locks when their process exits.
const (
	databaseLockFile = "lock"
	// fairnessLockFile is held while waiting for databaseLockFile. The current holder must acquire
	// it to return, so a busy process cannot starve another.
	fairnessLockFile = "turnstile"
	// usageLockFile is shared by runs and held exclusively by garbage collection. The entries that
	// a run will look up are unknown, so garbage collection must wait until the run ends.
	usageLockFile = "users"
)

const (
	lockPollInterval    = time.Millisecond
	databaseLockTimeout = time.Minute // far longer than a running process holds the lock
	usageLockTimeout    = 10 * time.Minute
)

var (
	errDatabaseLockTimeout = fmt.Errorf("lock timeout: another Phenoloom process has held the database lock for %s; if it is suspended, resume or terminate it", databaseLockTimeout)
	errUsageLockTimeout    = fmt.Errorf("lock timeout: phenoloom cache gc has held the usage lock for %s; if it is suspended, resume or terminate it", usageLockTimeout)
)

// lockDatabase acquires exclusive access to the database for this process.
func (dir *directory) lockDatabase() (*flock.Flock, error) {
	if err := dir.acquireUsageLock(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), databaseLockTimeout, errDatabaseLockTimeout)
	defer cancel()

	fairnessLock, lock := dir.newFileLock(fairnessLockFile), dir.newFileLock(databaseLockFile)
	if err := filelock.Wait(ctx, fairnessLock.TryLockContext, lockPollInterval); err != nil {
		return nil, err
	}
	defer fairnessLock.Close()
	return lock, filelock.Wait(ctx, lock.TryLockContext, lockPollInterval)
}

// newFileLock opens the file for writing, which NFS requires for an exclusive lock.
func (dir *directory) newFileLock(name string) *flock.Flock {
	return flock.New(dir.join(name), flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

// A usageLock is this process's lock on usageLockFile.
type usageLock struct {
	mu   sync.Mutex
	file *flock.Flock // nil until the cache is used
}

// acquireUsageLock marks the cache, which must exist, as in use until releaseUsageLock.
func (dir *directory) acquireUsageLock() error {
	dir.usageLock.mu.Lock()
	defer dir.usageLock.mu.Unlock()
	if dir.usageLock.file != nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), usageLockTimeout, errUsageLockTimeout)
	defer cancel()
	lock := dir.newFileLock(usageLockFile)
	err := filelock.Wait(ctx, lock.TryRLockContext, 10*lockPollInterval)
	if err == nil {
		dir.usageLock.file = lock
	}
	return err
}

func (dir *directory) releaseUsageLock() {
	dir.usageLock.mu.Lock()
	defer dir.usageLock.mu.Unlock()
	if dir.usageLock.file != nil {
		_ = dir.usageLock.file.Close() // process exit releases it in any case
		dir.usageLock.file = nil
	}
}

// acquireExclusiveLock waits until no other process uses the cache, and excludes other processes
// until releaseUsageLock. It calls onWait before it blocks.
func (dir *directory) acquireExclusiveLock(ctx context.Context, onWait func()) error {
	dir.releaseUsageLock()
	lock := dir.newFileLock(usageLockFile)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		onWait()
		err = filelock.Wait(ctx, lock.TryLockContext, 50*lockPollInterval)
	}
	if err != nil && !filelock.IsUnsupported(err) {
		return fmt.Errorf("cannot lock the cache %s: %w", dir.path, err)
	}
	dir.usageLock.mu.Lock()
	defer dir.usageLock.mu.Unlock()
	dir.usageLock.file = lock
	return nil
}
