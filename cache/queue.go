package cache

import (
	"errors"
	"sync"
	"time"
)

const (
	// flushDelay bounds the completed work that a killed process loses.
	flushDelay = 750 * time.Millisecond
	// maxQueuedBytes is the size in bytes at which add blocks until the queue is flushed.
	maxQueuedBytes = 8 << 20
	// entryOverhead is an upper estimate of the bytes that an entry occupies in addition to its value.
	entryOverhead = 128
)

var errClosed = errors.New("the cache is closed")

// An entryKey is a database key: a hash followed by a kind byte.
type entryKey [33]byte

const (
	artifactKind = 'a'
	recordKind   = 'r'
)

func artifactKey(d Digest) entryKey { return newEntryKey(d, artifactKind) }
func recordKey(k Key) entryKey      { return newEntryKey(k, recordKind) }

func newEntryKey(hash [32]byte, kind byte) (key entryKey) {
	key[copy(key[:], hash[:])] = kind
	return key
}

func (k entryKey) hash() [32]byte { return [32]byte(k[:]) }
func (k entryKey) kind() byte     { return k[len(k)-1] }

// An entry is one change to the database.
type entry struct {
	key     entryKey
	value   []byte
	deleted bool
}

func (e *entry) size() int { return len(e.value) + entryOverhead }

// A writeQueue collects changes into batches, and writes them in FIFO order.
type writeQueue struct {
	write   func([]*entry) error
	flushMu sync.Mutex // held for an entire flush, to keep batches in order

	mu        sync.Mutex
	batch     []*entry
	size      int                 // of batch
	unwritten map[entryKey]*entry // the latest entries of batch and of the flush in progress
	timer     *time.Timer
	writeErr  error // of the first write that failed; nothing is written after it
	closed    bool
}

func newWriteQueue(write func([]*entry) error) *writeQueue {
	return &writeQueue{write: write, unwritten: map[entryKey]*entry{}}
}

// findPending returns the latest unwritten change to key, or nil.
func (q *writeQueue) findPending(key entryKey) *entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.unwritten[key]
}

// add queues e. If that fills the queue, it returns once the queue is written.
func (q *writeQueue) add(e *entry) error {
	q.mu.Lock()
	err := q.writeErr
	if q.closed {
		err = errClosed
	}
	if err == nil {
		q.push(e)
	}
	isFull := q.size >= maxQueuedBytes
	q.mu.Unlock()

	if err == nil && isFull {
		return q.flush()
	}
	return err
}

// addTombstone queues the deletion of a corrupt entry, unless its replacement is queued.
func (q *writeQueue) addTombstone(key entryKey) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.unwritten[key] == nil {
		q.push(&entry{key: key, deleted: true})
	}
}

// push appends e to the batch. The caller must hold q.mu.
func (q *writeQueue) push(e *entry) {
	if len(q.batch) == 0 {
		q.timer = time.AfterFunc(flushDelay, func() { _ = q.flush() }) // q.writeErr keeps the error
	}
	q.batch = append(q.batch, e)
	q.size += e.size()
	q.unwritten[e.key] = e
}

// flush writes every entry that was queued before the call.
func (q *writeQueue) flush() error {
	q.flushMu.Lock()
	defer q.flushMu.Unlock()

	batch, err := q.takeBatch()
	if err != nil || len(batch) == 0 {
		return err
	}
	err = q.write(batch)

	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil {
		q.writeErr = err // the batch stays readable
		return err
	}
	for _, e := range batch {
		if q.unwritten[e.key] == e {
			delete(q.unwritten, e.key)
		}
	}
	return nil
}

// takeBatch empties the queue and returns its entries.
func (q *writeQueue) takeBatch() ([]*entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.batch
	if len(batch) > 0 {
		q.timer.Stop()
	}
	q.batch, q.size = nil, 0
	return batch, q.writeErr
}

func (q *writeQueue) close() error {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	return q.flush()
}
