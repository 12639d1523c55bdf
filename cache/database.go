package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/gofrs/flock"
	"github.com/rs/zerolog"
)

// leaseDuration is how long reads share one open database, and therefore about the longest time
// for which they block another process.
const leaseDuration = 100 * time.Millisecond

// A database shares Badger, which supports one process at a time, between processes. It opens
// Badger only briefly: read-write for one batch, or read-only for one lease.
type database struct {
	dir    *directory
	logger zerolog.Logger
	// Tests replace these functions to inject I/O errors.
	openBadger func(badger.Options) (*badger.DB, error)
	readFile   func(path string) ([]byte, error)

	mu       sync.RWMutex // shared while reading from lease
	lease    *readLease   // nil while the database is not open for reading
	verified map[tableFile]bool
	closed   bool
}

func newDatabase(dir *directory) *database {
	return &database{dir: dir, logger: zerolog.Nop(), openBadger: badger.Open, readFile: os.ReadFile, verified: map[tableFile]bool{}}
}

// A readLease is a time-limited read-only handle on the locked database.
type readLease struct {
	lock  *flock.Flock
	db    *badger.DB
	txn   *badger.Txn // serves every read, since the lock excludes writers
	timer *time.Timer
}

// get returns a copy of the value of key, or ErrMiss.
func (l *readLease) get(key entryKey) (value []byte, err error) {
	defer recoverAsError(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a mapped table may be truncated or unreadable
	item, err := l.txn.Get(key[:])
	switch {
	case errors.Is(err, badger.ErrKeyNotFound), err == nil && item.UserMeta() == tombstoneMeta:
		return nil, ErrMiss
	case err != nil:
		return nil, err
	}
	return item.ValueCopy(nil)
}

// recoverAsError, when deferred, stores a panic in err. Badger uses the lengths in a table before
// it verifies them.
func recoverAsError(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic in Badger: %v", value)
	}
}

// read returns the value of key, or ErrMiss.
func (d *database) read(key entryKey) ([]byte, error) {
	d.mu.RLock()
	if d.lease != nil {
		if value, err := d.lease.get(key); err == nil || errors.Is(err, ErrMiss) {
			d.mu.RUnlock()
			return value, err
		}
	}
	d.mu.RUnlock()

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, errClosed
	}
	if d.lease != nil {
		if value, err := d.lease.get(key); err == nil || errors.Is(err, ErrMiss) {
			return value, err
		}
		// Only verifying the files distinguishes corruption from an I/O error.
		d.endLease()
		clear(d.verified)
	}
	var value []byte
	err := d.startLease()
	if err == nil {
		value, err = d.lease.get(key)
	}
	if err != nil && !errors.Is(err, ErrMiss) {
		return nil, fmt.Errorf("cannot read the cache %s: %w", d.dir.path, err)
	}
	return value, err
}

// startLease opens the database for reading. It returns ErrMiss if the database is empty.
func (d *database) startLease() (err error) {
	if _, err := os.Stat(d.dir.markerPath()); errors.Is(err, fs.ErrNotExist) {
		return ErrMiss
	}
	lease := new(readLease)
	if lease.lock, err = d.lock(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = lease.lock.Close()
		}
	}()
	if tables, err := d.verifyAndRepair(); err != nil {
		return err
	} else if len(tables) == 0 {
		return ErrMiss
	}
	// Block checksums would be redundant: the tables are verified, and Store verifies each value.
	readOptions := d.buildOptions(d.dir.join(databaseDir)).WithReadOnly(true).WithChecksumVerificationMode(options.NoVerification)
	if lease.db, err = d.openBadger(readOptions); err != nil {
		return err
	}
	lease.txn = lease.db.NewTransaction(false)
	lease.timer = time.AfterFunc(leaseDuration, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.lease == lease {
			d.endLease()
		}
	})
	d.lease = lease
	return nil
}

// endLease closes and unlocks the database if it is open for reading.
func (d *database) endLease() {
	if d.lease == nil {
		return
	}
	d.lease.timer.Stop()
	d.lease.txn.Discard()
	_ = d.lease.db.Close() // read-only, so an error loses no data
	_ = d.lease.lock.Close()
	d.lease = nil
}

// lock locks the database and completes a rebuild that a crash interrupted.
func (d *database) lock() (*flock.Flock, error) {
	lock, err := d.dir.lockDatabase()
	if err != nil {
		return nil, err
	}
	if err := d.commitRebuild(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// withLock calls fn with exclusive access to the database's files.
func (d *database) withLock(fn func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.endLease()
	lock, err := d.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	return fn()
}

// write stores batch. A crash may lose a suffix of it.
func (d *database) write(batch []*entry) error {
	if err := d.dir.create(); err != nil {
		return d.dir.wrapWriteError(err)
	}
	return d.dir.wrapWriteError(d.withLock(func() error {
		tables, err := d.verifyAndRepair()
		if err != nil {
			return err
		}
		compact := needsCompaction(tables)
		if compact {
			// Compaction reads the tables in goroutines in which a panic would end the process.
			clear(d.verified)
			if tables, err = d.verifyAndRepair(); err != nil {
				return err
			}
		}
		return d.writeBatch(d.dir.join(databaseDir), tables, batch, compact)
	}))
}

func (d *database) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.endLease()
}
