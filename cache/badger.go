package cache

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/rs/zerolog"
)

const (
	levelCount   = 2
	memTableSize = 4 << 20
	// tombstoneMeta is the user byte of an entry that hides earlier versions of its key.
	tombstoneMeta = 1
	// reservationMargin covers the manifest, the headers of Badger's logs, and rounding to pages.
	reservationMargin = 256 << 10
	// descriptorMargin is the number of files that Badger opens in addition to the existing tables.
	descriptorMargin = 16
)

// sentinelKeys sort before and after every entryKey. Badger compacts only the level-0 tables whose
// key ranges overlap, so every batch contains both.
var sentinelKeys = [][]byte{{0}, bytes.Repeat([]byte{0xff}, len(entryKey{})+1)}

// buildOptions tunes Badger for being opened often and briefly.
func (d *database) buildOptions(path string) badger.Options {
	o := badger.DefaultOptions(path)
	o.Logger = badgerLogger{&d.logger}
	o.MetricsEnabled = false
	o.DetectConflicts = false
	o.BypassLockGuard = true // lockDatabase replaces it
	o.ChecksumVerificationMode = options.OnBlockRead
	o.Compression = options.None
	o.BlockCacheSize = 0
	o.BlockSize = 1 << 10 // a read searches an entire block
	o.MaxLevels = levelCount
	o.MemTableSize = memTableSize
	o.NumMemtables = 2
	o.BaseTableSize = 8 << 20
	o.ValueThreshold = 2 * maxInlineSize // so the value log stays empty
	o.ValueLogFileSize = 1 << 20
	// Compaction runs only in Close, after its disk space has been reserved.
	o.NumCompactors = 0
	o.NumLevelZeroTablesStall = math.MaxInt
	return o
}

// needsCompaction reports whether level 0, each table of which slows every read, should be merged.
// Compaction rewrites the entire database, so the threshold grows with its size.
func needsCompaction(tables []tableFile) bool {
	const minTableCount, maxTableCount, bytesPerExtraTable = 3, 64, 2 << 20
	var level0Count int64
	for _, t := range tables {
		if t.level == 0 {
			level0Count++
		}
	}
	return level0Count >= min(minTableCount+sumSizes(tables)/bytesPerExtraTable, maxTableCount)
}

// writeBatch opens the Badger database in path, which contains tables, writes batch in order, and
// closes it. If compact is set and there is enough disk space, it also compacts level 0.
func (d *database) writeBatch(path string, tables []tableFile, batch []*entry, compact bool) error {
	d.dir.diskSpace.Lock()
	defer d.dir.diskSpace.Unlock()
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	var batchSize int64
	for _, e := range batch {
		batchSize += int64(e.size())
	}
	byteCount := 2*batchSize + reservationMargin // the write-ahead log and the new tables
	descriptorCount := len(tables) + int(batchSize/memTableSize) + descriptorMargin
	compact = compact && reserveResources(path, byteCount+batchSize+sumSizes(tables)*9/8, 2*descriptorCount) == nil
	if !compact {
		if err := reserveResources(path, byteCount, descriptorCount); err != nil {
			return err
		}
	}

	db, err := d.openBadger(d.buildOptions(path).WithCompactL0OnClose(compact))
	if err != nil {
		return err
	}
	if err := errors.Join(setEntries(db, batch), db.Close()); err != nil {
		return err
	}
	d.logger.Debug().Int("entries", len(batch)).Int64("bytes", batchSize).Bool("compacted", compact).Msg("wrote a cache batch")
	return removeFilesExcept(path, func(name string) bool { return filepath.Ext(name) == tableExtension })
}

func setEntries(db *badger.DB, batch []*entry) error {
	writer := db.NewWriteBatch()
	defer writer.Cancel()
	for _, key := range sentinelKeys {
		if err := writer.Set(key, nil); err != nil {
			return err
		}
	}
	for _, e := range batch {
		badgerEntry := badger.NewEntry(e.key[:], e.value)
		if e.deleted {
			badgerEntry.UserMeta = tombstoneMeta
		}
		if err := writer.SetEntry(badgerEntry); err != nil {
			return err
		}
	}
	return writer.Flush()
}

// reserveResources allocates byteCount bytes in dir and descriptorCount file descriptors, and
// releases them for Badger to use. Badger does not return these errors: it writes through memory
// maps, where a full disk raises SIGBUS, and it exits or retries forever if it cannot open a file.
func reserveResources(dir string, byteCount int64, descriptorCount int) error {
	file, err := os.CreateTemp(dir, "reservation-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), byteCount) // a file system may compress zeros
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	for range descriptorCount {
		descriptor, err := os.Open(file.Name())
		if err != nil {
			return err
		}
		defer descriptor.Close()
	}
	return nil
}

// removeFilesExcept removes everything in dir but the manifest and the regular files that match
// keep. Badger's other files contain no acknowledged write once it is closed, and a corrupt or
// empty one would prevent it from opening.
func removeFilesExcept(dir string, keep func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if !e.Type().IsRegular() || e.Name() != badger.ManifestFilename && !keep(e.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, e.Name())))
		}
	}
	return ignoreNotExist(err)
}

// badgerLogger forwards Badger's errors and warnings to zerolog.
type badgerLogger struct{ logger *zerolog.Logger }

func (l badgerLogger) Errorf(format string, args ...any) { l.Warningf(format, args...) }
func (l badgerLogger) Warningf(format string, args ...any) {
	l.logger.Warn().Msgf("Badger: "+strings.TrimSpace(format), args...)
}
func (badgerLogger) Infof(string, ...any)  {}
func (badgerLogger) Debugf(string, ...any) {}
